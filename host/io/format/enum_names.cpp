#include "host/io/format/enum_names.hpp"

#include "common/invariant.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

template <class Enum>
std::string_view listed_name(Enum value) {
  const auto names = io::enum_names(value);
  const auto position = static_cast<size_t>(value);
  invariant(position < names.size(), "every value of an enum has a name");
  return names[position];
}

}  // namespace

std::string_view name_of(Covers covers) { return listed_name(covers); }
std::string_view name_of(Regime regime) { return listed_name(regime); }
std::string_view name_of(Stop stop) { return listed_name(stop); }

}  // namespace pirp
