#pragma once

#include <gmock/gmock.h>

#include <numbers>
#include <string>

#include "pirp/error.hpp"
#include "pirp/model.hpp"

namespace pirp {

using std::numbers::pi;
using testing::DoubleNear;
using testing::HasSubstr;

inline constexpr const char* kUnit = "p = { range = [0, 1] }";

/// A model from the contents of its tables, which are written as inline ones.
inline Model model_of(const std::string& maximize, const std::string& parameters,
                      const std::string& statistics, const std::string& more = "n = 16") {
  return Model::from_text("maximize = '" + maximize + "'\nparameters = {" + parameters + "}\n" +
                          (statistics.empty() ? "" : "statistics = {" + statistics + "}\n") + more);
}

inline std::string draws_of(const std::string& law, int n = 16) {
  return "n = " + std::to_string(n) + "\nobservations = { x = " + (law[0] == '{' ? law : "'" + law + "'") +
         " }";
}

inline auto near(const std::vector<double>& values, double tolerance) {
  return testing::Pointwise(DoubleNear(tolerance), values);
}

inline std::vector<double> relative(std::vector<double> values) {
  for (auto value = values.rbegin(); value != values.rend(); ++value) *value /= values[0];
  return values;
}

/// An absent value fails the test.
template <class T>
T present(const std::optional<T>& value) {
  if (!value) throw std::logic_error("a value is absent");
  return *value;
}

}  // namespace pirp
