#include "bindings/bindings.hpp"

NB_MODULE(_native, module) {
  exactune::bind_geometry(module);
  exactune::bind_search(module);
  exactune::bind_cells(module);
  exactune::bind_classification(module);
  exactune::bind_clustering(module);
  exactune::bind_alignment(module);
  exactune::bind_pricing(module);
  exactune::bind_ranking(module);
  exactune::bind_custom(module);
}
