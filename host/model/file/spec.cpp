// Reads `maximize`, and checks that every name in a model means something.
#include "host/model/file/spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/expr/suggestion.hpp"
#include "host/model/laws/read_law.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

/// Splits at each separator that is outside parentheses.
Names split(const std::string& text, char separator) {
  Names parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == separator && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  std::ranges::transform(parts, parts.begin(), trimmed);
  return parts;
}

std::vector<Quantity*> quantities(Spec& spec) {
  std::vector<Quantity*> all;
  for (Parameter& parameter : spec.parameters) all.push_back(&parameter);
  for (Statistic& observation : spec.observations) all.push_back(&observation);
  for (Statistic& statistic : spec.statistics) all.push_back(&statistic);
  return all;
}

void assign_roles(Spec& spec, const std::string& maximize) {
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: in \"{}\", {}", spec.maximize_place, maximize, cause));
  };
  const std::string text = trimmed(maximize), call = text.empty() ? "" : trimmed(text.substr(1));
  const bool framed = text.starts_with('I') && call.starts_with('(') && call.ends_with(')');
  const Names sides = split(framed ? call.substr(1, call.size() - 2) : "", '|'), pair = split(sides[0], ';');
  if (sides.size() > 2 || pair.size() != 2) {
    fail("expected I(parameters; statistics) or I(parameters; statistics | conditions)");
  }
  const std::vector<Quantity*> all = quantities(spec);
  const auto claim = [&](const std::string& name, Role role, std::size_t first, std::size_t last,
                         const char* kind) -> Quantity& {
    Names choices;
    for (std::size_t i = first; i < last; ++i) choices.push_back(all[i]->name);
    if (const std::string whole = name.substr(0, name.find('[')); whole != name && has(choices, whole))
      fail(fmt::format("{} is named as a whole; declare apart what has another role", whole));
    if (!has(choices, name)) fail(fmt::format("\"{}\" is no {}{}", name, kind, suggestion(name, choices)));
    Quantity& found = *all[first + (std::ranges::find(choices, name) - choices.begin())];
    if (found.role != Role::kHidden) fail(name + " is named twice");
    found.role = role;
    return found;
  };
  const std::size_t parameters = spec.parameters.size();
  for (const std::string& name : split(pair[0], ',')) claim(name, Role::kTarget, 0, parameters, "parameter");
  for (const std::string& name : split(pair[1], ',')) {
    claim(name, Role::kTarget, parameters, all.size(), "statistic");
  }
  for (const std::string& condition : sides.size() == 2 ? split(sides[1], ',') : Names()) {
    const Names parts = split(condition, '=');
    if (parts.size() > 2) fail("a condition is written s, s = 3 or s = *");
    const Role role = parts.size() == 1 ? Role::kAveraged : parts[1] == "*" ? Role::kEach : Role::kFixed;
    Quantity& quantity = claim(parts[0], role, 0, all.size(), "parameter or statistic");
    if (role == Role::kFixed) quantity.fixed = Formula(parts[1], spec.maximize_place);
    if (std::ranges::count(spec.observations, quantity.name, &Statistic::name) == 0) continue;
    if (spec.observations.size() == 1) fail("the whole sample leaves nothing to learn");
    if (role != Role::kAveraged) fail(quantity.name + " has n draws, so it cannot be fixed at one value");
  }
}

Names declared_names(Spec& spec) {
  Names names = {"n"};
  const auto declare = [&](const std::string& name, const std::string& place) {
    const bool plain = !name.empty() &&
                       name.find_first_of(" !\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~") == name.npos &&
                       (name[0] < '0' || name[0] > '9') &&
                       std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
    if (!plain)
      throw InputError(fmt::format("{}: \"{}\" is no name: use letters, digits and _", place, name));
    if (has(names, name)) {
      const bool is_data =
          std::ranges::any_of(spec.data, [&](const auto& entry) { return entry.first == name; });
      throw InputError(fmt::format("{}: the name \"{}\" is used twice{}", place, name,
                                   is_data ? "; leave it out of the data, or rename it" : ""));
    }
    names.push_back(name);
  };
  for (const Constant& constant : spec.constants) declare(constant.name, spec.file);
  for (const auto& entry : spec.data) declare(entry.first, spec.file);
  for (const Quantity* quantity : quantities(spec)) declare(quantity->name, quantity->place);
  for (const NamedFormula& definition : spec.definitions) declare(definition.name, definition.formula.place);
  const std::size_t values = names.size();
  for (const DeclaredFunction& function : spec.functions) {
    declare(function.name, function.place);
    if (has(function_names(), function.name) || has(law_names(), function.name))
      throw InputError(
          fmt::format("{}: {} is the name of a built-in function or law", function.place, function.name));
  }
  names.resize(values);
  names.insert(names.end(), {"pi", "e", "inf"});
  return names;
}

void check_names(const Syntax& tree, const Formula& source, const Names& names, const Names& calls) {
  if (tree.kind == Syntax::kName && !has(names, tree.name)) {
    source.fail(fmt::format("the name \"{}\" is unknown{}", tree.name, suggestion(tree.name, names)));
  }
  if (tree.kind == Syntax::kCall && !has(calls, tree.name)) {
    source.fail(fmt::format("\"{}\" is no law or function{}", tree.name, suggestion(tree.name, calls)));
  }
  if (tree.name == kLoop) {
    Names inner = names;
    inner.push_back(tree.arguments[1].name);
    check_names(tree.arguments[0], source, inner, calls);
    return check_names(tree.arguments[2], source, names, calls);
  }
  for (const Syntax& argument : tree.arguments) check_names(argument, source, names, calls);
}

bool names_directly(const Syntax& tree, const std::string& name) {
  if (tree.name == kLoop && tree.arguments[1].name == name) return names_directly(tree.arguments[2], name);
  return (tree.kind == Syntax::kName && tree.name == name) ||
         std::ranges::any_of(tree.arguments, [&](const Syntax& part) { return names_directly(part, name); });
}

void check_order_of_definitions(const Spec& spec) {
  for (auto user = spec.definitions.begin(); user != spec.definitions.end(); ++user) {
    for (auto later = user; later != spec.definitions.end(); ++later) {
      if (names_directly(user->formula.tree, later->name))
        user->formula.fail(fmt::format("{} is not defined above this line", later->name));
    }
  }
}

void check_formulas(Spec& spec, const Names& names) {
  Names calls = law_names();
  for (const std::string& name : function_names()) calls.push_back(name);
  calls.insert(calls.end(), {"median", "E"});
  for (const DeclaredFunction& function : spec.functions) calls.push_back(function.name);
  const auto check = [&](std::span<const Formula> formulas) {
    for (const Formula& formula : formulas) check_names(formula.tree, formula, names, calls);
  };
  const auto check_definition = [&](const Definition& definition) {
    for (const Formula* formula : definition.formulas()) check({formula, 1});
  };
  for (const NamedFormula& definition : spec.definitions) check({&definition.formula, 1});
  check(spec.where);
  check(spec.subject_to);
  for (const Quantity* quantity : quantities(spec)) {
    if (quantity->fixed) check({&*quantity->fixed, 1});
  }
  for (const Parameter& parameter : spec.parameters) {
    check(parameter.range);
    check(parameter.values);
    if (parameter.size) check({&*parameter.size, 1});
    if (parameter.prior) check_definition(*parameter.prior);
  }
  for (const Statistic& observation : spec.observations) check_definition(observation.definition);
  for (const Statistic& statistic : spec.statistics) check_definition(statistic.definition);
}

}  // namespace

void resolve(Spec& spec, const std::string& maximize) {
  // Definitions are read recursively, so they are held to the depth of a formula.
  constexpr Index kMaxNames = 1000, kMaxDefinitions = kMaxFormulaDepth;
  if (std::ssize(spec.parameters) > kMaxParameters || std::ssize(spec.definitions) > kMaxDefinitions ||
      std::max({spec.statistics.size(), spec.observations.size(), spec.constants.size()}) > kMaxNames) {
    throw InputError(
        fmt::format("{}: a model may have {} parameters, {} statistics, {} constants and {} definitions",
                    spec.file, kMaxParameters, kMaxNames, kMaxNames, kMaxDefinitions));
  }
  const Names names = declared_names(spec);
  assign_roles(spec, maximize);
  check_formulas(spec, names);
  check_order_of_definitions(spec);
  for (const auto& [name, numbers] : spec.data) spec.data_arrays[name] = Array::of_data(numbers, name);
  mark_conditional_parameters(spec);
  for (const Parameter& p : spec.parameters) {
    if ((p.role == Role::kHidden || p.role == Role::kAveraged) && !p.is_listed() && !p.prior &&
        p.rule == PriorRule::kStated) {
      throw InputError(fmt::format(
          "{}: {} is {}, so it needs a prior, such as prior = \"uniform({}, {})\"{}", p.place, p.name,
          p.role == Role::kHidden ? "not named in maximize" : "averaged over", p.range[0].text,
          p.range[1].text, p.role == Role::kHidden ? " or prior = \"reference\"" : ""));
    }
    if (p.role == Role::kEach && ((!p.is_listed() && p.points == 0) || p.size)) {
      throw InputError(fmt::format("{}: {} = * needs {}", p.place, p.name,
                                   p.size ? "one number, and not a vector" : "values or points"));
    }
  }
  if (spec.approximate && spec.observations.empty()) {
    throw InputError(spec.file + ": approximation = \"normal\" needs [observations]");
  }
}

std::vector<const Formula*> Definition::formulas() const {
  std::vector<const Formula*> all = {&formula};
  for (const std::vector<Formula>* ends : {&support, &truncate, &censor}) {
    for (const Formula& end : *ends) all.push_back(&end);
  }
  return all;
}

bool Spec::mentions(const Syntax& tree, const std::string& name) const {
  Names ways = {name};
  const auto uses_any = [&](const Syntax& user) {
    return std::ranges::any_of(ways, [&](const std::string& way) { return names_directly(user, way); });
  };
  for (const NamedFormula& definition : definitions) {
    if (uses_any(definition.formula.tree)) ways.push_back(definition.name);
  }
  return uses_any(tree);
}

bool Spec::mentions(const Definition& definition, const std::string& name) const {
  return std::ranges::any_of(definition.formulas(),
                             [&](const Formula* formula) { return mentions(formula->tree, name); });
}

std::vector<const Statistic*> Spec::needed(const std::vector<Statistic>& among) const {
  std::vector<const Statistic*> found;
  for (auto one = among.rbegin(); one != among.rend(); ++one) {
    const auto uses_it = [&](const Statistic* user) { return mentions(user->definition, one->name); };
    if (one->role != Role::kHidden || std::ranges::any_of(found, uses_it)) found.insert(found.begin(), &*one);
  }
  return found;
}

bool Spec::stands_alone(const Statistic& statistic, const std::vector<const Statistic*>& others) const {
  return std::ranges::none_of(others, [&](const Statistic* other) {
    return other != &statistic &&
           (mentions(statistic.definition, other->name) || mentions(other->definition, statistic.name));
  });
}

void Spec::define(const std::string& name, UserFunction code) {
  const auto found = std::ranges::find(functions, name, &DeclaredFunction::name);
  if (found == functions.end())
    throw InputError(fmt::format(
        "{0} declares no function \"{1}\"; put {1} = {{ size = ... }} under [define]", file, name));
  if (!code.values) throw InputError(fmt::format("the function {} needs its `values`", name));
  found->code = std::move(code);
}

void Spec::set(const std::string& name, const std::vector<double>& values) {
  if (values.empty() || !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    throw InputError(name + " needs one or more finite values");
  }
  if (name == "n") {
    n.clear();
    for (const double size : values) {
      if (size < 1 || size > kMaxSampleSize || size != std::floor(size)) {
        throw InputError(fmt::format("n must be a whole number from 1 to {}, not {}", kMaxSampleSize, size));
      }
      n.push_back(static_cast<Index>(size));
    }
    return;
  }
  Names choices = {"n"};
  for (Constant& constant : constants) {
    choices.push_back(constant.name);
    if (constant.name != name) continue;
    constant = {name, values, true};
    return;
  }
  throw InputError(fmt::format("{} has no constant \"{}\"{}", file, name, suggestion(name, choices)));
}

}  // namespace pirp::model
