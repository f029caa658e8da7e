// Reads a model's [data].
#pragma once

#include <toml++/toml.h>

#include <span>

#include "host/model/file/spec.hpp"

namespace pirp::model {

/// Fills Spec::data and Spec::outside_data, from the table's entries in the file's order. Throws InputError.
void read_data(std::span<const std::pair<std::string, const toml::node*>> entries, const DataSources& sources,
               Spec& spec);

}  // namespace pirp::model
