#include "alignment/model.hpp"

#include <algorithm>

namespace exactune::alignment {

// Two gaps align any prefixes, and only substitutions can make a cost negative.
Integer cost_bound(const Task& task, const Row& costs) {
  const Integer& open = std::max(costs[kOpen], costs[kEndOpen]);
  const Integer& extend = std::max(costs[kExtend], costs[kEndExtend]);
  const auto [least, most] = std::minmax_element(costs.begin() + kFirstSubstitution, costs.end());
  const Integer spaces = std::ssize(task.a) + std::ssize(task.b) + 2;
  return std::max(open * 4 + extend * spaces + abs(*most), abs(*least) * (task.most_pairs() + 1));
}

Row values_at(const std::vector<Row>& forms, const Row& point) {
  Row values;
  values.reserve(forms.size());
  for (const Row& form : forms) values.push_back(dot(form, point));
  return values;
}

}  // namespace exactune::alignment
