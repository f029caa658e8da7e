#include <algorithm>
#include <array>

#include "pirp/error.hpp"

namespace pirp {
namespace {

/// Other words between backquotes are keys of the model file, or the user's own text.
constexpr std::array kOptions = {"at",      "budget",     "categories",   "cost",   "count",
                                 "draws",   "estimate",   "given",        "groups", "header",
                                 "input",   "labels",     "memory_limit", "n",      "normalize",
                                 "output",  "prior",      "save_channel", "scale",  "set",
                                 "threads", "time_limit", "tol",          "totals", "transpose"};

}  // namespace

std::string spell_options(const std::string& message,
                          const std::function<std::string(const std::string&, const std::string&)>& spell) {
  std::string spelt;
  std::size_t done = 0;
  for (std::size_t open = message.find('`'); open != std::string::npos;) {
    const std::size_t close = message.find('`', open + 1);
    if (close == std::string::npos) break;
    const std::string quoted = message.substr(open + 1, close - open - 1);
    const std::string name = quoted.substr(0, quoted.find('='));
    if (std::ranges::count(kOptions, name) > 0) {
      spelt += message.substr(done, open - done) +
               spell(name, quoted.substr(std::min(quoted.size(), name.size() + 1)));
      done = close + 1;
    }
    open = done > close ? message.find('`', done) : close;
  }
  return spelt + message.substr(done);
}

}  // namespace pirp
