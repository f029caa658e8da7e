#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/format/enum_names.hpp"
#include "host/io/format/fields.hpp"
#include "host/io/read/input_file.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Json = nlohmann::ordered_json;

/// Everything that uses a report relies on lists that belong together being of one length. `count` is that of
/// the values at the points, or 0 if there are none.
void check_lengths(const InputFile& file, const Coordinates& points, size_t count) {
  for (const auto& [name, places] : points) {
    if (places.size() != points[0].second.size() || (count != 0 && count != places.size()))
      file.fail("the list {} differs in length from those that go with it", in_quotes(name));
  }
  if (points.empty() && count > 0) file.fail("there are values without their points");
}

/// A visitor of describe(). It takes each member out of the tree as it is read, which leaves those that the
/// user named.
class JsonReader {
 public:
  JsonReader(const InputFile& file, Json& root) : file_(file), object_(&root) {}

  /// Fills a struct from the current object.
  void read_fields(auto& record) {
    auto outer_lists = std::exchange(lists_, {});
    describe(*this, record);
    for (const auto& [points, values] : lists_) check_lengths(file_, *points, values->size());
    lists_ = std::move(outer_lists);
  }

  template <class T>
  void operator()(const Field& field, T& value) {
    if constexpr (std::is_same_v<T, std::vector<double>>) {
      if (field.points != nullptr) lists_.push_back({field.points, &value});
    }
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
  struct ListAtPoints {
    const Coordinates* points;
    const std::vector<double>* values;
  };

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
    require(node.is_number() || node.is_null(), "numbers");
    value = node.is_null() ? INFINITY : node.get<double>();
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
  template <class T>
  void get(Json& node, Named<T>& named) {
    require(node.is_object(), "an object");
    for (auto item = node.begin(); item != node.end(); ++item)
      get(*item, named.emplace_back(item.key(), T()).second);
  }

  const InputFile& file_;
  Json* object_;
  std::string key_;                  ///< The last one read, for messages.
  std::vector<ListAtPoints> lists_;  ///< Of the current struct. They are checked once all of it is read.
};

void check(const InputFile& file, const Result& result) {
  const Prior& prior = result.prior;
  const size_t count = prior.weights.size();
  if (result.covers != Covers::kMatrix) check_lengths(file, prior.atoms, count);
  if (count == 0 || (result.covers == Covers::kMatrix && prior.rows.size() != count) ||
      (!prior.labels.empty() && prior.labels.size() != count)) {
    file.fail("a prior needs one weight for each atom");
  }
  if (std::ranges::any_of(prior.rows, [&](Index row) { return row < 0 || row >= result.inputs; })) {
    file.fail("a prior has a row outside its matrix");
  }
}

void check(const InputFile& file, const Limit& limit) {
  check_lengths(file, limit.at, limit.pirp ? limit.pirp->density.size() : 0);
  check_lengths(file, limit.at, limit.limit ? limit.limit->density.size() : 0);
}

void check(const InputFile& file, const Evaluation& evaluation) {
  const auto& by = evaluation.by_value;
  if (by && by->probability.size() != by->information.size()) file.fail("\"by_value\" is incomplete");
}

Json parse(const InputFile& file) {
  constexpr int kDeepest = 32;           // Far beyond any result, and far short of the stack.
  constexpr size_t kLongestCause = 200;  // It quotes the file.
  try {
    return Json::parse(file.text(), [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > kDeepest) file.fail("is nested too deeply for a result");
      return true;
    });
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
  read("limits", report.limits);
  if (report.limits.empty() && root.contains("regime")) read.read_fields(report.limits.emplace_back());
  const Json& results = root.emplace("results", Json::array()).first.value();
  if (results.is_array() && !results.empty() && results[0].contains("prior")) {
    read("results", report.results);
  } else {
    read("results", report.evaluations);
  }

  for (const Result& result : report.results) check(file, result);
  for (const Limit& limit : report.limits) check(file, limit);
  for (const Evaluation& evaluation : report.evaluations) check(file, evaluation);
  return report;
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

Report from_json(std::string_view json, const std::string& name) { return io::read_json({name, json}); }

Report read_report(const std::string& path) { return io::read_json(io::InputFile::open(path)); }

}  // namespace pirp
