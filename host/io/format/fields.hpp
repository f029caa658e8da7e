// The layout of a JSON result, stated once for both writing and reading.
//
// io(key, value) skips what is empty, and always() does not. derived() is written but not read. group() is an
// object that is no struct, rest() the members that the user names, and optional() a part that may be absent.
#pragma once

#include <concepts>
#include <type_traits>

#include "pirp/devices.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void fields(auto& io, Is<DeviceStatus> auto& device) {
  io("name", device.name);
  io.derived("available", device.available);
  io("detail", device.detail);
  io.derived("present", device.present);
}

void fields(auto& io, Is<ConstraintResult> auto& constraint) {
  io("budget", constraint.budget);
  io("mean", constraint.mean);
  io("multiplier", constraint.multiplier);
}

void fields(auto& io, Is<Distance> auto& distance) {
  io("w1", distance.w1);
  io("kolmogorov", distance.kolmogorov);
  io("regret", distance.regret);
  io("expansion", distance.expansion);
}

void fields(auto& io, Is<Result> auto& result) {
  io("name", result.name);
  io("n", result.n);
  io.always("given", result.given);
  io.always("lower", result.lower);
  io.always("upper", result.upper);
  io("covers", result.covers);
  if (result.covers == Covers::kMatrix) io("inputs", result.inputs);
  io("discretization_error", result.discretization_error);
  io.derived("converged", result.converged());
  io("stop", result.stop);
  io("sweeps", result.sweeps);
  io("newton_steps", result.newton_steps);
  io("seconds", result.seconds);
  io.group("prior", true, [&] {
    io.group("atoms", true, [&] {
      if (result.covers != Covers::kMatrix) return io.rest(result.prior.atoms);
      io("row", result.prior.rows);
      io("label", result.prior.labels);
    });
    io.always("weights", result.prior.weights);
  });
  io("constraints", result.constraints);
  io("to_limit", result.to_limit);
  io("to_pirp", result.to_pirp);
  io("notes", result.notes);
}

void fields(auto& io, Is<ContinuousPrior> auto& prior) {
  io("density", prior.density);
  io("atoms", prior.atoms);
  io("weights", prior.weights);
  io("dimension", prior.dimension);
}

void fields(auto& io, Is<Limit> auto& limit) {
  io("given", limit.given);
  io("regime", limit.regime);
  io("reason", limit.reason);
  io("stop", limit.stop);
  io("verdict", limit.verdict);
  io("rate", limit.rate);
  io("at", limit.at);
  io("pirp", limit.pirp);
  io("limit", limit.limit);
}

void fields(auto& io, Is<Evaluation> auto& evaluation) {
  io("n", evaluation.n);
  io.always("given", evaluation.given);
  io("information", evaluation.information);
  io("information_standard_error", evaluation.information_standard_error);
  io("capacity", evaluation.capacity);
  io("regret", evaluation.regret);
  io("discretization_error", evaluation.discretization_error);
  io.derived("converged", evaluation.stop == Stop::kConverged);
  io("stop", evaluation.stop);
  if (auto* by_value = io.optional("by_value", evaluation.by_value)) {
    io.group("by_value", true, [&] {
      io("probability", by_value->probability);
      io("information", by_value->information);
      io.rest(by_value->values);
    });
    io("probability_above_mean", by_value->probability_above_mean);
  }
  io.group("sufficiency", evaluation.sufficiency_index || evaluation.sufficiency_limit, [&] {
    io("index", evaluation.sufficiency_index);
    io("limit", evaluation.sufficiency_limit);
  });
  io("at", evaluation.at);
  io("f_k", evaluation.f_k);
  io("f_k_standard_error", evaluation.f_k_standard_error);
  io("gradient", evaluation.gradient);
  io("notes", evaluation.notes);
}

}  // namespace pirp::io
