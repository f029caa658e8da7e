#pragma once

#include <stdexcept>
#include <string>

namespace pirp {

/// States what pirp's own logic guarantees. It is checked in every build, since a broken invariant could
/// otherwise end as a wrong number. Bad input is an InputError, and never this.
inline void invariant(bool holds, const char* claim, const char* file = __builtin_FILE(),
                      int line = __builtin_LINE()) {
  if (holds) [[likely]]
    return;
  throw std::logic_error(std::string("a fault in pirp: it should hold that ") + claim + " (" + file + ":" +
                         std::to_string(line) + ")");
}

}  // namespace pirp
