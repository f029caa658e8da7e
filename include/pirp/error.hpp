#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace pirp {

/// The user's input or request is at fault. The message names the place and the cause. It writes an
/// option between backquotes, with or without a value: `normalize`, `header=false`, `prior=pirp`.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For a front end: a message with each option in it replaced by spell(name, value). The value may be empty.
std::string spell_options(const std::string& message,
                          const std::function<std::string(const std::string&, const std::string&)>& spell);

/// A back end failed, or gave numbers that cannot be right. The input is not at fault.
class BackendError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pirp
