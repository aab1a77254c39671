#include "geometry/lower_envelope.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "geometry/measure.hpp"

namespace exactune {
namespace {

// The capacity to reserve for short lists of corners or pieces.
constexpr int kUsualReach = 16;

std::vector<int> common(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> both;
  both.reserve(a.size() + 1);
  std::ranges::set_intersection(a, b, std::back_inserter(both));
  return both;
}

int count_common(const std::vector<int>& a, const std::vector<int>& b) {
  int count = 0;
  for (const int x : a) {
    for (const int y : b) count += x == y;
  }
  return count;
}

}  // namespace

LowerEnvelope::LowerEnvelope(Polytope space, Row first_form) : space_(std::move(space)) {
  pieces_.push_back({std::move(first_form), {}});
  const std::vector<Row> walls = facets(space_);
  for (const SharedVertex& vertex : space_.vertices()) {
    Corner corner{in_lowest_terms(vertex->exact()), /*height=*/{}, /*walls=*/{}, /*pieces=*/{0},
                  /*is_vertex_of_space=*/true};
    corner.height = dot(pieces_[0].form, corner.point);
    for (int wall = 0; wall < std::ssize(walls); ++wall) {
      if (dot(walls[wall], corner.point).sign() == 0) corner.walls.push_back(wall);
    }
    append(std::move(corner));
  }
}

bool LowerEnvelope::add_if_lower(Row form, int corner) {
  if (dot(form, corners_[corner].point) >= corners_[corner].height) return false;
  const int piece = static_cast<int>(pieces_.size());
  const Reach reach = explore(form, corner);
  std::vector<Corner>& crossings = crossings_;
  crossings.clear();
  for (const int cut_off : reach.cut_off) cut_edges(form, cut_off, crossings);
  retire(reach);

  pieces_.push_back({std::move(form), reach.touched});
  pieces_.back().corners.reserve(kUsualReach);
  for (const int touched : reach.touched) corners_[touched].pieces.push_back(piece);
  for (Corner& crossing : crossings) {
    crossing.pieces.push_back(piece);
    append(std::move(crossing));
  }
  return true;
}

// The corners above the form are connected, so they are found by spreading from piece to piece.
LowerEnvelope::Reach LowerEnvelope::explore(const Row& form, int start) {
  const int round = static_cast<int>(pieces_.size());
  Reach reach;
  for (auto* list : {&reach.cut_off, &reach.pieces}) list->reserve(kUsualReach);
  const auto visit = [&](int corner) {
    if (visits_[corner].round == round) return;
    visits_[corner] = {round, dot(form, corners_[corner].point) - corners_[corner].height};
    const int sign = visits_[corner].excess.sign();
    if (sign <= 0) (sign < 0 ? reach.cut_off : reach.touched).push_back(corner);
  };
  visit(start);
  for (std::size_t next = 0; next < reach.cut_off.size(); ++next) {
    for (const int piece : corners_[reach.cut_off[next]].pieces) {
      if (std::ranges::find(reach.pieces, piece) != reach.pieces.end()) continue;
      reach.pieces.push_back(piece);
      std::ranges::for_each(pieces_[piece].corners, visit);
    }
  }
  return reach;
}

// Adds to `crossings` the new corners that replace a cut-off one: the points where the form crosses
// each edge from that corner to one below the form.
void LowerEnvelope::cut_edges(const Row& form, int corner, std::vector<Corner>& crossings) {
  const Corner& from = corners_[corner];
  // A vertex of the space stays a corner, at the new form's height.
  if (from.is_vertex_of_space) {
    crossings.push_back({from.point, dot(form, from.point), from.walls, /*pieces=*/{},
                         /*is_vertex_of_space=*/true});
  }

  // In d dimensions an edge satisfies d - 1 equations. A wall gives one and k pieces give k - 1, so
  // the ends of an edge share at least d walls and pieces.
  std::vector<int>& nearby = nearby_;
  nearby.clear();
  visits_[corner].seen_from = corner;
  for (const int piece : from.pieces) {
    for (const int other : pieces_[piece].corners) {
      if (std::exchange(visits_[other].seen_from, corner) == corner) continue;
      const int shared = count_common(from.pieces, corners_[other].pieces) +
                         count_common(from.walls, corners_[other].walls);
      if (shared >= space_.dimension()) nearby.push_back(other);
    }
  }

  for (const int other : nearby) {
    if (visits_[other].excess.sign() <= 0) continue;
    const Corner& to = corners_[other];
    Corner crossing{/*point=*/{}, /*height=*/{}, common(from.walls, to.walls),
                    common(from.pieces, to.pieces)};
    // Two corners span an edge only if no third lies on all the walls and pieces that they share.
    const auto lies_on_the_same = [&](int third) {
      return third != other && std::ranges::includes(corners_[third].pieces, crossing.pieces) &&
             std::ranges::includes(corners_[third].walls, crossing.walls);
    };
    if (std::ranges::any_of(nearby, lies_on_the_same)) continue;
    // The excess is linear along the edge, and is 0 at this combination of its ends.
    Row point(form.size());
    for (std::size_t i = 0; i < point.size(); ++i) {
      point[i] = visits_[other].excess * from.point[i] - visits_[corner].excess * to.point[i];
    }
    crossing.point = in_lowest_terms(std::move(point));
    crossing.height = dot(form, crossing.point);
    crossings.push_back(std::move(crossing));
  }
}

// Removes the corners above the new form, and the pieces with no corner below it.
void LowerEnvelope::retire(const Reach& reach) {
  for (const int corner : reach.cut_off)
    corners_[corner] = {{}, {}, {}, {}, /*is_vertex_of_space=*/false, /*is_gone=*/true};
  for (const int piece : reach.pieces) {
    std::vector<int>& own = pieces_[piece].corners;
    std::erase_if(own, [&](int corner) { return corners_[corner].is_gone; });
    if (std::ranges::any_of(own, [&](int corner) { return visits_[corner].excess.sign() > 0; })) {
      continue;
    }
    for (const int corner : std::exchange(own, {})) std::erase(corners_[corner].pieces, piece);
  }
}

// Stores a new corner, and lists it in each of its pieces.
void LowerEnvelope::append(Corner corner) {
  for (const int piece : corner.pieces) {
    pieces_[piece].corners.push_back(static_cast<int>(corners_.size()));
  }
  corners_.push_back(std::move(corner));
  visits_.emplace_back();
}

std::vector<int> LowerEnvelope::pieces_with_volume() const {
  std::vector<int> found;
  for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
    if (!pieces_[piece].corners.empty()) found.push_back(piece);
  }
  return found;
}

Polytope LowerEnvelope::cell(int piece) const {
  std::set<int> neighbours;
  for (const int corner : pieces_.at(piece).corners) {
    neighbours.insert(corners_[corner].pieces.begin(), corners_[corner].pieces.end());
  }
  Polytope region = space_;
  for (const int neighbour : neighbours) {
    const auto plane = std::make_shared<const Hyperplane>(boundary(piece, neighbour));
    if (region.side(*plane) == Side::both) region = std::move(region.cut(plane)[0]);
  }
  return region;
}

int LowerEnvelope::locate(const Row& point) const {
  int lowest = -1;
  Integer least;
  for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
    if (pieces_[piece].corners.empty()) continue;
    if (Integer value = dot(pieces_[piece].form, point); lowest < 0 || value < least) {
      lowest = piece;
      least = std::move(value);
    }
  }
  return lowest;
}

Hyperplane LowerEnvelope::boundary(int first, int second) const {
  Row difference(pieces_[first].form.size());
  std::ranges::transform(pieces_[first].form, pieces_[second].form, difference.begin(),
                         std::minus{});
  return Hyperplane(std::move(difference));
}

}  // namespace exactune
