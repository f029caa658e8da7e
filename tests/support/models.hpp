// Short ways to write a model, and to look at its channel.
#pragma once

#include <string>

#include "host/discretize/experiment.hpp"
#include "pirp/model.hpp"
#include "tests/support/reference.hpp"

namespace pirp::testing {

/// `body` holds the lines of [parameters], and any tables after it.
inline std::string model_text(const std::string& maximize, const std::string& body,
                              const std::string& top = "") {
  return "maximize = \"" + maximize + "\"\n" + top + "\n[parameters]\n" + body + "\n";
}

/// One statistic t with this law, of a parameter x in this range.
inline std::string law_model(const std::string& law, const std::string& range) {
  return model_text("I(x; t)", "x = { range = " + range +
                                   " }\n[statistics]\nt = " + (law[0] == '{' ? law : '"' + law + '"'));
}

inline Result solved(const std::string& text, double tolerance = 1e-6) {
  return solve(Model::from_text(text), {.tolerance = tolerance, .device = Device::kCpu, .threads = 1})
      .results.at(0);
}

/// The first member of a model, at the resolution for a tolerance.
struct Built {
  Model model;
  model::Experiment experiment{model.spec(), model::batch(model.spec())[0]};
  model::Discretized channel;

  Built(const std::string& text, double tolerance)
      : model(Model::from_text(text)),
        channel(experiment.discretize(model::Resolution::for_tolerance(tolerance))) {}

  [[nodiscard]] Dense rows(Backend& backend, const Table& points) const {
    Dense all{points.size(), channel.columns};
    channel.rows(backend, points)->read(0, all.rows, all.values);
    return all;
  }
};

}  // namespace pirp::testing
