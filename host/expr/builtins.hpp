// The operators and functions of numbers that a formula may call.
#pragma once

#include <map>
#include <string>

#include "host/expr/expr.hpp"

namespace pirp::expr {

struct Builtin {
  std::size_t arguments;
  Expr (*make)(const std::vector<Expr>&);
};

const std::map<std::string, Builtin>& builtins();

}  // namespace pirp::expr
