// The fields of each result, stated once. The JSON writer, the JSON reader and the tidy table are visitors of
// describe(), and Python reads the JSON. A visitor has these methods:
//
//   visit(field, value)               A member of the struct. JSON leaves it out when it is empty.
//   visit.derived(field, flag)        Written, but not read, since it follows from the others.
//   visit.has(key, present)           Whether to visit fields that JSON holds only along with `key`.
//   visit.group(key, present, body)   A JSON object that is no struct. body() visits its fields.
//   visit.part(key, optional, body)   An optional struct that is not laid out as one object. If it is
//                                     there, as JSON shows by having `key`, body(struct) visits its fields.
//   visit.rest(named)                 The members of the current object that the user named.
//
// The order here is that of the JSON, and of the table's columns.
#pragma once

#include <concepts>
#include <type_traits>

#include "host/io/format/field.hpp"
#include "pirp/devices.hpp"

namespace pirp::io {

/// Writers visit a const struct, and the reader one that it fills.
template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void describe(auto& visit, Is<DeviceStatus> auto& device) {
  visit("name", device.name);
  visit.derived("available", device.available);
  visit("detail", device.detail);
  visit.derived("present", device.present);
}

void describe(auto& visit, Is<ConstraintResult> auto& constraint) {
  visit(Field("budget").column(), constraint.budget);
  visit(Field("mean").column("mean_cost"), constraint.mean);
  visit(Field("multiplier").column(), constraint.multiplier);
}

void describe(auto& visit, Is<Distance> auto& distance) {
  visit(Field("w1").column(), distance.w1);
  visit(Field("kolmogorov").column(), distance.kolmogorov);
  visit(Field("regret").column(), distance.regret);
  visit(Field("expansion").column(), distance.expansion);
}

void describe(auto& visit, Is<Estimate> auto& estimate) {
  visit(Field("capacity").required().trailing_column(), estimate.capacity);
  visit(Field("interval").required().trailing_column(), estimate.interval);
  visit(Field("p_value").trailing_column(), estimate.p_value);
  visit(Field("observations").trailing_column(), estimate.observations);
  visit("method", estimate.method);
}

void describe(auto& visit, Is<Responses> auto& responses) {
  visit("output", responses.output);
  visit("inputs", responses.inputs);
  visit("edges", responses.edges);
  visit("categories", responses.categories);
  visit("counts", responses.counts);
}

void describe(auto& visit, Is<Result> auto& result) {
  visit(Field("name").leading_column("channel"), result.name);
  visit(Field("n").leading_column(), result.n);
  visit(Field("given").required().settings(), result.given);
  // A member that was stopped before its first bounds shows neither bounds nor a prior.
  const bool solved = visit.has("prior", !result.prior.weights.empty());
  if (solved) {
    visit(Field("lower").required().column(), result.lower);
    visit(Field("upper").required().column(), result.upper);
  }
  visit(Field("standard_error").trailing_column(), result.standard_error);
  visit("covers", result.covers);
  if (result.covers == Covers::kMatrix) visit("inputs", result.inputs);
  if (visit.has("outputs", result.outputs > 0)) visit("outputs", result.outputs);
  visit("read", result.read);
  visit(Field("estimate").columns("estimate_"), result.estimate);
  visit(Field("discretization_error").trailing_column(), result.discretization_error);
  visit.derived(Field("converged").column(), result.converged());
  visit("stop", result.stop);
  visit("sweeps", result.sweeps);
  visit("newton_steps", result.newton_steps);
  visit("seconds", result.seconds);
  visit.group("prior", solved, [&] {
    visit.group("atoms", true, [&] {
      if (result.covers != Covers::kMatrix) return visit.rest(result.prior.atoms);
      visit("row", result.prior.rows);
      visit("label", result.prior.labels);
    });
    visit(Field("weights").required().column("weight"), result.prior.weights);
  });
  visit(Field("constraints").columns(""), result.constraints);
  visit(Field("to_limit").columns("limit_"), result.to_limit);
  visit(Field("to_pirp").columns("pirp_"), result.to_pirp);
  visit("responses", result.responses);
  visit("notes", result.notes);
}

void describe(auto& visit, Is<ContinuousPrior> auto& prior) {
  visit("at", prior.at);
  visit(Field("density").column(), prior.density);  // At those points, or else at Limit::at.
  visit("normalized", prior.normalized);
  visit("proper", prior.proper);
  visit(Field("log_density").column(), prior.log_density);
  visit("atoms", prior.atoms);
  visit(Field("weights").at(prior.atoms).column("weight"), prior.weights);
  visit("dimension", prior.dimension);
}

void describe(auto& visit, Is<Limit> auto& limit) {
  visit(Field("given").settings(), limit.given);
  visit("regime", limit.regime);
  visit("reason", limit.reason);
  visit("stop", limit.stop);
  visit("verdict", limit.verdict);
  visit("rate", limit.rate);
  visit("at", limit.at);
  visit("pirp", limit.pirp);
  visit("limit", limit.limit);
  visit("jeffreys", limit.jeffreys);
  visit("jeffreys_reason", limit.jeffreys_reason);
  visit("n", limit.n);
  visit("joint", limit.joint);
}

void describe(auto& visit, Is<Evaluation> auto& evaluation) {
  visit(Field("n").column(), evaluation.n);
  visit(Field("given").required().settings(), evaluation.given);
  visit(Field("information").quantity(), evaluation.information);
  visit(Field("information_standard_error").quantity(), evaluation.information_standard_error);
  visit(Field("capacity").quantity(), evaluation.capacity);
  visit(Field("regret").quantity(), evaluation.regret);
  visit(Field("discretization_error").trailing_column(), evaluation.discretization_error);
  visit.derived("converged", evaluation.stop == Stop::kConverged);
  visit("stop", evaluation.stop);
  visit.part("by_value", evaluation.by_value, [&](auto& by) {
    visit.group("by_value", true, [&] {
      visit(Field("probability").at(by.values).quantity(), by.probability);
      visit(Field("information").at(by.values).quantity("information_by_value"), by.information);
      visit.rest(by.values);
    });
    visit(Field("probability_above_mean").quantity(), by.probability_above_mean);
  });
  visit.group("sufficiency", evaluation.sufficiency_index || evaluation.sufficiency_limit, [&] {
    visit(Field("index").quantity("sufficiency_index"), evaluation.sufficiency_index);
    visit(Field("limit").quantity("sufficiency_limit"), evaluation.sufficiency_limit);
  });
  visit("at", evaluation.at);
  visit(Field("f_k").at(evaluation.at).quantity(), evaluation.f_k);
  visit(Field("f_k_standard_error").at(evaluation.at).quantity(), evaluation.f_k_standard_error);
  visit(Field("gradient").at(evaluation.at).quantity(), evaluation.gradient);
  visit("notes", evaluation.notes);
}

/// Without its lists of results, evaluations and limits, whose places in JSON depend on one another,
/// and without its data, which come last because they may be long.
void describe(auto& visit, Is<Report> auto& report) {
  visit("device", report.device);
  visit("ranks", report.ranks);
  visit("model", report.model);
  visit("approximation", report.approximation);
  visit("integers", report.integers);
  visit("notes", report.notes);
}

}  // namespace pirp::io
