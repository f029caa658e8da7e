#pragma once

#include <stdexcept>

namespace pirp {

/// The user's input or request is at fault. The message names the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A back end failed, or gave numbers that cannot be right. The input is not at fault.
class BackendError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pirp
