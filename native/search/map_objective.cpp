#include "search/map_objective.hpp"

#include "geometry/measure.hpp"

namespace exactune {
namespace {

// Rough costs, in units of work and in bytes. Neighbouring regions share most of their vertices.
constexpr std::size_t kWorkPerCut = 400;
constexpr std::size_t kWorkPerCrossing = 40;
constexpr std::size_t kBytesPerVertex = 100;

}  // namespace

void MapObjective::Refiner::start(Findings<MapObjective>& found, Watch&) const {
  MapSum::Region whole = sum_.whole();
  Integer bound = whole.bound;
  take_up(std::move(whole), std::move(bound), found);
}

void MapObjective::Refiner::refine(const Region& region, Findings<MapObjective>& found,
                                   Watch& watch) const {
  found.work += kWorkPerCut + kWorkPerCrossing * region.part.crossings.size();
  for (MapSum::Region& part : sum_.split(region.part, sum_.next_cut(region.part), watch)) {
    Integer bound = std::max(part.bound, region.bound);
    take_up(std::move(part), std::move(bound), found);
  }
}

void MapObjective::Refiner::take_up(MapSum::Region part, Integer bound,
                                    Findings<MapObjective>& found) const {
  // This spares measuring the room of most regions.
  if (found.best() && bound > found.best()->cost + sum_.slack()) return;
  const double room = roominess(part.polytope);
  if (part.crossings.empty()) {
    found.offer({std::move(part.polytope), std::move(part.bound), room});
  } else {
    found.add({std::move(part), std::move(bound), room});
  }
}

bool MapObjective::precedes(const Region& a, const Region& b) const {
  const auto order = a.bound <=> b.bound;
  return order != 0 ? order < 0 : a.room > b.room;
}

bool MapObjective::beats(const Answer& a, const Answer& b) const {
  return is_cheaper(a.cell, a.cost, a.room, b);
}

bool MapObjective::may_beat(const Region& region, const Answer& answer) const {
  return is_cheaper(region.part.polytope, region.bound, region.room, answer);
}

// Or as cheap and roomier. Where rounding could matter, the exact costs decide.
bool MapObjective::is_cheaper(const Polytope& polytope, const Integer& cost, double room,
                              const Answer& answer) const {
  int excess = (cost - answer.cost).sign();
  if (sum_.slack() != 0 && abs(cost - answer.cost) < sum_.slack()) {
    excess = sum_.exact_excess(polytope, answer.cell);
  }
  return excess != 0 ? excess < 0 : room > answer.room;
}

std::size_t MapObjective::bytes(const Region& region) const {
  return sizeof(Region) + region.part.crossings.size() * sizeof(MapSum::Crossing) +
         region.part.polytope.vertices().size() * kBytesPerVertex;
}

}  // namespace exactune
