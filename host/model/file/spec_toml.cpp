// Reads the keys of a model file.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "host/expr/suggestion.hpp"
#include "host/model/file/data_toml.hpp"
#include "host/model/file/spec.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

using Entry = std::pair<std::string, const toml::node*>;

class Reader {
 public:
  explicit Reader(Spec& spec) : spec_(spec) {}

  void read(const toml::table& root, const DataSources& sources) {
    allow(root, kTopKeys);
    for (const auto& [name, node] : entries(root.get("constants"))) {
      spec_.constants.push_back({name, numbers(*node, name), node->is_array()});
    }
    if (const toml::node* n = root.get("n")) {
      const std::vector<double> sizes = numbers(*n, "n");
      try {
        spec_.set("n", sizes);
      } catch (const InputError& error) {
        fail(*n, error.what());
      }
    }
    if (const toml::node* tol = root.get("tol")) {
      spec_.tolerance = number(*tol, "tol");
      if (*spec_.tolerance <= 0) fail(*tol, "tol must be positive");
    }
    if (const toml::node* kind = root.get("approximation")) {
      spec_.approximate = true;
      if (kind->value_or(std::string()) != "normal") fail(*kind, "the only approximation is \"normal\"");
    }
    spec_.where = formulas(root.get("where"));
    spec_.subject_to = formulas(root.get("subject_to"));
    for (const Entry& entry : entries(root.get("parameters"))) spec_.parameters.push_back(parameter(entry));
    for (const Entry& entry : entries(root.get("statistics"))) spec_.statistics.push_back(statistic(entry));
    for (const Entry& entry : entries(root.get("observations")))
      spec_.observations.push_back(statistic(entry));
    for (const auto& [name, node] : entries(root.get("define"))) {
      if (node->is_array())
        fail(*node,
             "a list of numbers belongs under [data]; a list of formulas goes in quotes, brackets and all");
      if (node->is_table()) {
        spec_.functions.push_back(declared_function(name, *node->as_table()));
      } else {
        spec_.definitions.push_back({name, formula(*node)});
      }
    }
    const toml::node* maximize = root.get("maximize");
    if (maximize == nullptr || !maximize->is_string()) {
      fail(maximize == nullptr ? root : *maximize, "the model needs a line such as maximize = \"I(p; t)\"");
    }
    spec_.maximize_place = place(*maximize);
    read_data(entries(root.get("data")), sources, spec_);
    resolve(spec_, maximize->value_or(std::string()));
  }

 private:
  inline static const std::vector<std::string> kTopKeys = {
      "maximize",  "n",          "tol",          "approximation", "where", "subject_to",
      "constants", "parameters", "observations", "statistics",    "data",  "define"};

  [[nodiscard]] std::string place(const toml::node& node) const {
    return fmt::format("{}, line {}", spec_.file, node.source().begin.line);
  }

  [[noreturn]] void fail(const toml::node& node, const std::string& cause) const {
    throw InputError(place(node) + ": " + cause);
  }

  void allow(const toml::table& table, const std::vector<std::string>& keys) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) > 0) continue;
      refuse_top_key(key.str(), node);
      fail(node, fmt::format("unknown key \"{}\"{}", key.str(), suggestion(key.str(), keys)));
    }
  }

  [[nodiscard]] DeclaredFunction declared_function(const std::string& name, const toml::table& keys) const {
    constexpr Index kMostValues = 100'000;
    allow(keys, {"size"});
    const Index size = keys["size"].value_or(Index{0});
    if (size < 1 || size > kMostValues)
      fail(keys,
           fmt::format("a function of your own needs the size of its result, from 1 to {}", kMostValues));
    return {name, place(keys), size};
  }

  /// TOML puts a key that follows a table's header inside that table, which is easy to overlook.
  void refuse_top_key(std::string_view key, const toml::node& node) const {
    if (key == "data" || key == "define" || std::ranges::count(kTopKeys, key) == 0)
      return;  // A statistic may be named data.
    fail(node, fmt::format("\"{}\" belongs at the top of the file, above the first [table]", key));
  }

  /// In the file's order, which TOML's tables do not keep.
  std::vector<Entry> entries(const toml::node* section) const {
    if (section == nullptr) return {};
    if (!section->is_table()) fail(*section, "expected a [table] of names");
    std::vector<Entry> all;
    for (const auto& [key, node] : *section->as_table()) {
      refuse_top_key(key.str(), node);
      all.emplace_back(key.str(), &node);
    }
    std::ranges::sort(all, {}, [](const Entry& entry) { return entry.second->source().begin; });
    return all;
  }

  /// One value counts as a list of one.
  static std::vector<const toml::node*> items(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> all;
    for (const toml::node& item : *node.as_array()) all.push_back(&item);
    return all;
  }

  static double as_double(const toml::node& node) {
    if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
    return node.is_floating_point() ? node.as_floating_point()->get() : NAN;
  }

  [[nodiscard]] double number(const toml::node& node, const std::string& name) const {
    if (!std::isfinite(as_double(node))) fail(node, name + " takes finite numbers, without quotes");
    return as_double(node);
  }

  [[nodiscard]] std::vector<double> numbers(const toml::node& node, const std::string& name) const {
    std::vector<double> all;
    for (const toml::node* item : items(node)) all.push_back(number(*item, name));
    if (all.empty()) fail(node, name + " is an empty list");
    return all;
  }

  [[nodiscard]] Formula formula(const toml::node& node) const {
    if (node.is_string()) return {node.as_string()->get(), place(node)};
    if (std::isnan(as_double(node))) fail(node, "expected a number, or an expression in quotes");
    return {as_double(node), place(node)};
  }

  std::vector<Formula> formulas(const toml::node* node) const {
    std::vector<Formula> all;
    if (node == nullptr) return all;
    for (const toml::node* item : items(*node)) all.push_back(formula(*item));
    return all;
  }

  [[nodiscard]] Definition restricted_law(const toml::table& table) const {
    allow(table, {"law", "truncate", "censor"});
    const auto ends = [&](const std::string& key) {
      std::vector<Formula> given = formulas(table.get(key));
      if (table.contains(key) && given.size() != 2) fail(table, key + " is written [low, high]");
      return given;
    };
    return {.formula = formula(*table.get("law")), .truncate = ends("truncate"), .censor = ends("censor")};
  }

  [[nodiscard]] Definition definition(const toml::node& node) const {
    const toml::table* table = node.as_table();
    if (table == nullptr) return {formula(node)};
    if (table->contains("law")) return restricted_law(*table);
    if (table->contains("truncate") || table->contains("censor")) {
      fail(node,
           "truncate and censor go with a named law, as in { law = \"normal(0, 1)\", truncate = [0, inf] }");
    }
    allow(*table, {"log_density", "support", "discrete", "law"});
    std::vector<Formula> support = formulas(table->get("support"));
    if (!table->contains("log_density") || support.size() != 2) {
      fail(node, "a density is written { log_density = \"...\", support = [low, high] }");
    }
    const toml::node* discrete = table->get("discrete");
    if (discrete != nullptr && !discrete->is_boolean()) fail(*discrete, "discrete is true or false");
    return {formula(*table->get("log_density")), std::move(support), (*table)["discrete"].value_or(false)};
  }

  [[nodiscard]] Statistic statistic(const Entry& entry) const {
    Definition law = definition(*entry.second);
    return {{entry.first, place(*entry.second)}, std::move(law)};
  }

  [[nodiscard]] Parameter parameter(const Entry& entry) const {
    const auto& [name, node] = entry;
    const toml::table* table = node->as_table();
    if (table != nullptr)
      allow(*table, {"range", "integers", "values", "points", "scale", "size", "prior", "weights"});
    if (table == nullptr ||
        table->contains("range") + table->contains("integers") + table->contains("values") != 1) {
      fail(*node, fmt::format("write {0} = {{ range = [low, high] }}, {0} = {{ integers = [low, high] }} or "
                              "{0} = {{ values = [...] }}",
                              name));
    }
    const bool is_whole = table->contains("integers");
    auto ends = formulas(table->get(is_whole ? "integers" : "range")),
         values = formulas(table->get("values"));
    Parameter result{{name, place(*node)}, std::move(ends), 0, std::move(values)};
    result.is_whole = is_whole;
    if (table->contains("values")) {
      if (result.values.empty()) fail(*node, name + " has no values");
      if (table->contains("points") || table->contains("prior")) {
        fail(*node, "points and prior go with a range; the prior of values is their weights");
      }
    } else if (result.range.size() != 2) {
      fail(*node, fmt::format("the range of {} must be [low, high]", name));
    }
    if (is_whole && table->contains("points"))
      fail(*node, "points go with a range; integers takes every whole number");
    if (const toml::node* size = table->get("size")) result.size = formula(*size);
    if (const toml::node* scale = table->get("scale")) {
      const std::string kind = scale->value_or(std::string());
      if (kind != "log" && kind != "linear") fail(*scale, R"(the scale is "log" or "linear")");
      if (!table->contains("points"))
        fail(*scale, "scale spaces a grid, so it needs points; a whole range has no use for it");
      result.is_logarithmic = kind == "log";
    }
    if (const toml::node* weights = table->get("weights")) {
      result.weights = numbers(*weights, "weights");
      const auto [least, most] = std::ranges::minmax(result.weights);
      if (result.weights.size() != result.values.size() || least < 0 || most == 0) {
        fail(*weights, name + " needs one weight for each of its values, none negative and not all 0");
      }
    }
    if (const toml::node* points = table->get("points")) {
      const double count = number(*points, "points");
      if (count < 2 || count > kMaxGridPoints || count != std::floor(count)) {
        fail(*points, fmt::format("points must be a whole number from 2 to {}", kMaxGridPoints));
      }
      result.points = static_cast<Index>(count);
    }
    if (const toml::node* prior = table->get("prior")) result.prior = definition(*prior);
    if (result.prior && !result.prior->censor.empty())
      fail(*node, "a prior can be truncated, but not censored");
    return result;
  }

  Spec& spec_;
};

}  // namespace

Spec read_spec(const std::string& text, const std::string& file, const DataSources& sources) {
  if (std::ssize(text) > kMaxFileBytes) {
    throw InputError(fmt::format("{}: a model file may have {} bytes", file, kMaxFileBytes));
  }
  // The TOML library recurses once for each part of a dotted key, without a limit.
  for (int dots = 0; const char c : text) {
    dots = c == '\n' || c == ',' ? 0 : dots + static_cast<int>(c == '.');
    if (dots > kMaxFormulaLength / 2) throw InputError(file + ": a key is nested too deeply");
  }
  Spec spec{file, text};
  try {
    Reader(spec).read(toml::parse(text), sources);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}, line {}, column {}: this is not TOML. {}", file,
                                 error.source().begin.line, error.source().begin.column,
                                 error.description()));
  }
  return spec;
}

}  // namespace pirp::model
