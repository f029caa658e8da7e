#pragma once

#include <string>

namespace pirp::system {

/// The path of one of pirp's modules, beside this code, or in the `lib` or the Python package next to it.
/// Failing that, its bare name, by which a program linked with the static library finds it on the loader's
/// path.
std::string installed_module(const char* name);

}  // namespace pirp::system
