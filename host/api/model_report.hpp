#pragma once

#include "host/api/command.hpp"
#include "host/model/file/spec.hpp"
#include "pirp/model.hpp"

namespace pirp {

/// What every report on a model says, once its command has done its work.
inline Report report_on(const Model& model, const Command& command) {
  return {command.device(), model.spec().text, model.spec().approximate ? "normal" : ""};
}

}  // namespace pirp
