#pragma once

#include "host/api/command.hpp"
#include "host/model/file/spec.hpp"
#include "pirp/model.hpp"

namespace pirp {

/// What every report on a model says, once its command has done its work.
inline Report report_on(const Model& model, const Command& command) {
  const model::Spec& spec = model.spec();
  return {.device = command.device(),
          .model = spec.text,
          .approximation = spec.approximate ? "normal" : "",
          .data = spec.outside_data};
}

}  // namespace pirp
