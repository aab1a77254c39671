// Narrows the dynamic program's table to the cells that an optimal alignment can pass through.
#pragma once

#include "alignment/band.hpp"
#include "geometry/lower_envelope.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::alignment {

// For each piece of an envelope, a band that holds every global or glocal alignment which is
// optimal anywhere on the piece. A piece with no volume gets an empty band. `forms` has the cost of
// each kind of step.
//
// Where an alignment is optimal, it is no dearer than the envelope. Both are affine on that piece,
// so the same is true at one of its corners. That rules out the cells through which every alignment
// is dearer than the envelope at each of these corners.
std::vector<Band> bands_by_piece(const Task& task, const std::vector<Row>& forms,
                                 const LowerEnvelope& envelope, int lanes, Interrupts& interrupts);

}  // namespace exactune::alignment
