#include "cli/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/terminal.hpp"

namespace pirp::cli {
namespace {

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view wanted) {
  throw InputError(fmt::format("{}: \"{}\" is not {}", flag, text, wanted));
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<std::string_view> split(std::string_view text) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(',', start);
    parts.push_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

double number(std::string_view flag, std::string_view text) {
  const auto value = parse_number(text);
  if (!value) refuse(flag, text, "a number");
  return *value;
}

std::pair<std::string, std::string_view> assignment(std::string_view flag, std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == std::string_view::npos || sign == 0) refuse(flag, text, "of the form NAME=VALUE");
  return {std::string(trimmed(text.substr(0, sign))), text.substr(sign + 1)};
}

template <class Enum>
Enum choice(std::string_view flag, std::string_view text,
            std::initializer_list<std::pair<std::string_view, Enum>> known) {
  std::string names;
  for (const auto& [name, value] : known) {
    if (name == text) return value;
    names.append(names.empty() ? "one of " : ", ").append(name);
  }
  refuse(flag, text, names);
}

}  // namespace

double positive(std::string_view flag, std::string_view text) {
  const double value = parse_number(text).value_or(0);
  if (value <= 0) refuse(flag, text, "a positive number");
  return value;
}

Index whole_number(std::string_view flag, std::string_view text, Index least, Index most) {
  const double value = number(flag, text);
  if (value != std::floor(value) || value < least || value > most) {
    refuse(flag, text, fmt::format("a whole number from {} to {}", least, most));
  }
  return value;
}

std::vector<double> number_list(std::string_view flag, std::string_view text) {
  std::vector<double> values;
  for (const auto part : split(text)) {
    const bool padded = part.size() > 1 && part[0] == '0' && part[1] >= '0' && part[1] <= '9';
    if (padded && !values.empty())
      refuse(flag, text, "a clear list: commas part the values, and mark neither thousands nor decimals");
    values.push_back(number(flag, part));
  }
  return values;
}

Options solver_options(const Arguments& arguments) {
  constexpr Index kMostThreads = 1024, kLargestSeed = Index{1} << 53;
  Options options;
  if (arguments.tolerance) options.tolerance = positive("--tol", *arguments.tolerance);
  options.method =
      choice<Method>("--method", arguments.method, {{"auto", Method::kAuto}, {"ba", Method::kBlahutArimoto}});
  options.device = choice<Device>("--device", arguments.device,
                                  {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}});
  options.columns =
      choice<Columns>("--columns", arguments.columns,
                      {{"auto", Columns::kAuto}, {"exact", Columns::kExact}, {"sampled", Columns::kSampled}});
  if (arguments.seed) options.seed = whole_number("--seed", *arguments.seed, 0, kLargestSeed);
  if (arguments.threads) options.threads = whole_number("--threads", *arguments.threads, 1, kMostThreads);
  if (arguments.time_limit) options.time_limit_seconds = positive("--time-limit", *arguments.time_limit);
  if (arguments.memory_limit) {
    options.memory_limit_bytes = parse_bytes(*arguments.memory_limit).value_or(0);
    if (options.memory_limit_bytes == 0)
      refuse("--memory-limit", *arguments.memory_limit, "a size, such as 512M or 2G");
  }
  if (arguments.trace) options.on_iteration = print_iteration;
  options.checkpoint = arguments.checkpoint;
  options.save_channel = arguments.save_channel;
  return options;
}

Model read_model(const Arguments& arguments) {
  Named<std::vector<double>> overrides;
  for (const auto& text : arguments.n) overrides.emplace_back("n", number_list("--n", text));
  for (const auto& text : arguments.set) {
    const auto [name, list] = assignment("--set", text);
    if (list.find('=') != std::string_view::npos)
      refuse("--set", text, "one assignment. Repeat --set for each constant");
    overrides.emplace_back(name, number_list("--set " + name, list));
  }
  Model model = Model::from_file(arguments.inputs[0]);
  for (const auto& entry : overrides) {
    const auto& name = entry.first;
    if (std::ranges::count_if(overrides, [&](const auto& other) { return other.first == name; }) > 1) {
      throw InputError(fmt::format("{} is set twice. Give its values as one list, with commas", name));
    }
    model.set(name, entry.second);
  }
  return model;
}

Coordinates points(const std::vector<std::string>& at) {
  Coordinates coordinates;
  for (size_t k = 0; k < at.size(); ++k) {
    const auto parts = split(at[k]);
    for (const auto part : parts) {
      const auto [name, value] = assignment("--at", part);
      auto known = std::ranges::find(coordinates, name, &Coordinates::value_type::first);
      if (known == coordinates.end()) known = coordinates.insert(known, {name, {}});
      if (known->second.size() != k || (k > 0 && parts.size() != coordinates.size())) {
        refuse("--at", at[k], "a point with one value for each parameter. Repeat --at for each point");
      }
      known->second.push_back(number("--at " + name, value));
    }
  }
  return coordinates;
}

Exported exported_prior(const Arguments& arguments) {
  if (arguments.prior.empty() || arguments.command == "evaluate") return Exported::kDefault;
  const auto prior = choice<Exported>("--prior", arguments.prior,
                                      {{"optimal", Exported::kOptimal},
                                       {"limit", Exported::kLimit},
                                       {"pirp", Exported::kPirp},
                                       {"jeffreys", Exported::kJeffreys}});
  if (arguments.out.empty()) throw InputError("--prior picks what --out writes, and there is no --out");
  if (arguments.command == (prior == Exported::kOptimal ? "limit" : "capacity")) {
    throw InputError(fmt::format("--prior {} does not apply to pirp {}", arguments.prior, arguments.command));
  }
  return prior;
}

}  // namespace pirp::cli
