// From a model file's text to laws.
#pragma once

#include "host/model/file/spec.hpp"
#include "host/model/laws/family.hpp"

namespace pirp::model {

std::vector<std::string> law_names();

/// Whether a definition states a law, and not a function of other statistics.
bool states_law(const Definition& definition);

/// The law that a definition states. A density calls its own variable `name`. Only the law of a vector gives
/// several, in consecutive variables.
std::vector<Law> read_laws(const Definition& definition, Scope scope, const std::string& name,
                           int first_variable);

}  // namespace pirp::model
