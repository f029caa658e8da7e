// What a prior achieves in one member of a model's batch. docs/evaluate.md defines the fields.
#pragma once

#include "common/run_context.hpp"
#include "host/model/instance.hpp"
#include "pirp/model.hpp"

namespace pirp::evaluation {

/// A stop leaves the fields that were found by then. Throws InputError if not even the information can be
/// had.
Evaluation evaluate_member(const model::Spec& spec, const model::Setting& setting,
                           const EvaluateOptions& options, const RunContext& context);

}  // namespace pirp::evaluation
