#pragma once

#include <stdexcept>

namespace pirp::numerics {

/// The input is valid, but the quantity does not exist, or is out of the method's reach. The message is a
/// clause that says why, which a caller sets into a sentence of its own.
class NotComputable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pirp::numerics
