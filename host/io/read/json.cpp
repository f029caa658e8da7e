#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/format/check_report.hpp"
#include "host/io/format/enum_names.hpp"
#include "host/io/format/fields.hpp"
#include "host/io/read/input_file.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Json = nlohmann::ordered_json;

/// A visitor of describe(). It takes each member out of the tree as it is read, which leaves those that the
/// user named.
class JsonReader {
 public:
  JsonReader(const InputFile& file, Json& root) : file_(file), object_(&root) {}

  /// Fills a struct from the current object.
  void read_fields(auto& record) { describe(*this, record); }

  template <class T>
  void operator()(const Field& field, T& value) {
    const auto found = object_->find(std::string(field.key));
    if (found == object_->end()) {
      if (field.is_required) file_.fail("a result lacks \"{}\"", field.key);
      return;
    }
    key_ = field.key;
    get(*found, value);
    object_->erase(found);
  }
  void derived(const Field&, bool) {}
  bool has(const std::string& key, bool) { return object_->contains(key); }
  void group(const std::string& key, bool, const auto& body) {
    key_ = key;
    if (object_->contains(key)) enter(object_->at(key), body);
  }
  template <class T>
  void part(const std::string& key, std::optional<T>& optional, const auto& body) {
    if (object_->contains(key)) body(optional.emplace(T{}));
  }
  void rest(auto& named) { get(*object_, named); }

 private:
  void require(bool sound, std::string_view what) const {
    if (!sound) file_.fail("{} should hold {}", in_quotes(key_), what);
  }
  void enter(Json& object, const auto& body) {
    require(object.is_object(), "an object");
    Json* outer = std::exchange(object_, &object);
    body();
    object_ = outer;
  }

  void get(Json& node, std::string& value) {
    require(node.is_string(), "text");
    node.get_to(value);
  }
  void get(Json& node, double& value) {
    require(node.is_number() || node.is_null() || node == "-inf", "numbers");
    value = node.is_number() ? node.get<double>() : node.is_null() ? HUGE_VAL : -HUGE_VAL;
  }
  template <class T>
  void get(Json& node, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto names = enum_names(value);
      const auto found = std::ranges::find_if(names, [&](const char* name) { return node == name; });
      require(found != names.end(), "a name that this version knows");
      value = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, bool>) {
      require(node.is_boolean(), "true or false");
      node.get_to(value);
    } else if constexpr (std::is_integral_v<T>) {
      require(node.is_number_integer(), "whole numbers");
      node.get_to(value);
    } else {
      enter(node, [&] { read_fields(value); });
    }
  }
  template <class T>
  void get(Json& node, std::optional<T>& value) {
    get(node, value.emplace());
  }
  template <class T>
  void get(Json& node, std::vector<T>& values) {
    require(node.is_array(), "a list");
    for (Json& item : node) get(item, values.emplace_back());
  }
  void get(Json& node, std::array<double, 2>& ends) {
    require(node.is_array() && node.size() == 2, "two numbers");
    for (const int k : {0, 1}) get(node[k], ends[k]);
  }
  void get(Json& node, std::shared_ptr<const DataArray>& shared) {
    require(node.is_array() && !node.empty(), "lists that are not empty");
    DataArray array{std::ssize(node), node[0].is_array() ? std::ssize(node[0]) : 0};
    const auto is_row = [&](const Json& row) { return row.is_array() && std::ssize(row) == array.columns; };
    require(array.columns == 0 || std::all_of(node.begin(), node.end(), is_row), "rows of equal length");
    array.values.resize(array.rows * std::max<Index>(1, array.columns));
    for (Index i = 0; i < array.rows; ++i) {
      if (array.columns == 0) array.values[i] = datum(node[i]);
      for (Index j = 0; j < array.columns; ++j) array.values[j * array.rows + i] = datum(node[i][j]);
    }
    shared = std::make_shared<const DataArray>(std::move(array));
  }
  [[nodiscard]] double datum(const Json& node) const {
    if (node.is_number()) return node.get<double>();
    require(node == "inf" || node == "-inf", "numbers");
    return node == "inf" ? HUGE_VAL : -HUGE_VAL;
  }
  template <class T>
  void get(Json& node, Named<T>& named) {
    require(node.is_object(), "an object");
    for (auto item = node.begin(); item != node.end(); ++item)
      get(*item, named.emplace_back(item.key(), T()).second);
  }

  const InputFile& file_;
  Json* object_;
  std::string key_;  ///< The last one read, for messages.
};

/// The parser's callback could tell, but with one it takes quadratic time over a list of objects.
Index deepest_nesting(std::string_view json) {
  Index depth = 0, deepest = 0;
  bool in_string = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') deepest = std::max(deepest, ++depth);
    if (c == ']' || c == '}') --depth;
  }
  return deepest;
}

Json parse(const InputFile& file) {
  constexpr int kDeepest = 32;           // Far beyond any result, and far short of the stack.
  constexpr size_t kLongestCause = 200;  // It quotes the file.
  if (deepest_nesting(file.text()) > kDeepest) file.fail("is nested too deeply for a result");
  try {
    return Json::parse(file.text());
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    file.fail("is not JSON: {}", cause.substr(cause.find(' ') + 1, kLongestCause));
  }
}

Report read_json(const InputFile& file) {
  Json root = parse(file);
  if (!root.is_object() || !root.contains("format")) file.fail("is not a result that pirp wrote");
  JsonReader read(file, root);
  Index format = 0;
  read("format", format);
  if (format != kFormat)
    file.fail("has format {}, and this version of pirp reads format {}", format, kFormat);

  Report report;
  read.read_fields(report);
  read("data", report.data);
  read("limits", report.limits);
  if (report.limits.empty() && root.contains("regime")) read.read_fields(report.limits.emplace_back());
  const Json& results = root.emplace("results", Json::array()).first.value();
  if (results.is_array() && !results.empty() &&
      (results[0].contains("prior") || results[0].contains("covers"))) {
    read("results", report.results);
  } else {
    read("results", report.evaluations);
  }

  for (Result& result : report.results) {
    if (result.prior.weights.empty()) result.upper = INFINITY;
  }
  check_report(report, file.name);
  return report;
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

Report from_json(std::string_view json, const std::string& name) { return io::read_json({name, json}); }

Report read_report(const std::string& path) { return io::read_json(io::InputFile::open(path)); }

}  // namespace pirp
