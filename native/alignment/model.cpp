#include "alignment/model.hpp"

#include <algorithm>

namespace exactune::alignment {

int Task::scored_pairs() const {
  return static_cast<int>(std::ranges::count_if(partners, [](int j) { return j >= 0; }));
}

Integer dearest_opening(const Row& costs) {
  return std::max({costs[kOpen], costs[kEndOpen], costs[kOpen2], costs[kEndOpen2]});
}

// From above: two gaps align any two prefixes, and the steps tried from there add at most two
// openings, two spaces and a substitution. From below: only substitutions can be negative.
Integer cost_bound(const Task& task, const Row& costs) {
  const Integer open = dearest_opening(costs);
  const Integer extend =
      std::max({costs[kExtend], costs[kEndExtend], costs[kExtend2], costs[kEndExtend2]});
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
