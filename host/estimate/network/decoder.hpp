// Several outputs are too many dimensions for bins. A network decodes them, and its verdicts make the table.
#pragma once

#include "host/estimate/cross_validation.hpp"
#include "host/estimate/sample.hpp"

namespace pirp::estimate {

struct NetworkFindings {
  std::vector<Scores> scores;
  std::vector<double> unlearned;  ///< For each budget, an allowance for what the network missed.
  CountTable held_out, trained;   ///< The inputs, against the verdicts of networks that had not or had seen them.
  double p_value = 1;
};

NetworkFindings decode_by_network(const Sample& sample, const Workspace& workspace);

}  // namespace pirp::estimate
