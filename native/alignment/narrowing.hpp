// Narrows the dynamic program's table to the cells that an optimal alignment can pass through.
#pragma once

#include "alignment/band.hpp"
#include "geometry/lower_envelope.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::alignment {

// For each piece of an envelope, a band that holds every global or glocal alignment which is
// optimal anywhere on the piece. The envelope is the least cost among the alignments found so far,
// as a function of the parameters, and a piece is the region where one of them is the least. A
// piece with no volume gets an empty band. `forms` has the cost of each kind of step as an affine
// form, and `lanes` is the number of settings that one sweep of the dynamic program solves.
//
// Where an alignment is optimal, it is no dearer than the envelope. Both are affine on that piece,
// so the same is true at one of its corners. That rules out the table's cells through which every
// alignment is dearer than the envelope at each of these corners.
std::vector<Band> bands_by_piece(const Task& task, const std::vector<Row>& forms,
                                 const LowerEnvelope& envelope, int lanes, Interrupts& interrupts);

}  // namespace exactune::alignment
