#pragma once

#include "host/api/command.hpp"
#include "host/model/file/spec.hpp"
#include "pirp/model.hpp"

namespace pirp {

/// One for each list of constants that a law uses, since that is easily taken for one experiment.
std::vector<std::string> notes_on_batch(const model::Spec& spec);

/// What every report on a model says, once its command has done its work.
Report report_on(const Model& model, const Command& command);

}  // namespace pirp
