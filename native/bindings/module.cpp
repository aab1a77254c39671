// The extension module `exactune._native`.
#include "bindings/bindings.hpp"

NB_MODULE(_native, module) {
  exactune::bind_geometry(module);
  exactune::bind_search(module);
  exactune::bind_cells(module);
  exactune::classification::bind_family(module);
  exactune::clustering::bind_family(module);
  exactune::alignment::bind_family(module);
  exactune::pricing::bind_family(module);
  exactune::ranking::bind_family(module);
  exactune::custom::bind_family(module);
  exactune::heuristic::bind_annealing(module);
}
