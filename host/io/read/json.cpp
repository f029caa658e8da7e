#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/format/fields.hpp"
#include "host/io/read/input_file.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Json = nlohmann::ordered_json;

/// Takes each member out of the tree as it is read, which leaves those that the user named.
class Reader {
 public:
  Reader(const InputFile& file, Json& root) : file_(file), object_(&root) {}

  void operator()(const std::string& key, auto& value) {
    const auto found = object_->find(key);
    if (found == object_->end()) return;
    key_ = key;
    get(*found, value);
    object_->erase(found);
  }
  void always(const std::string& key, auto& value) {
    if (!object_->contains(key)) file_.fail("a result lacks \"{}\"", key);
    (*this)(key, value);
  }
  void derived(std::string_view, bool) {}
  void group(const std::string& key, bool, const auto& body) {
    key_ = key;
    if (object_->contains(key)) enter(object_->at(key), body);
  }
  void rest(auto& named) { get(*object_, named); }
  template <class T>
  T* optional(const std::string& key, std::optional<T>& value) {
    return object_->contains(key) ? &value.emplace(T{}) : nullptr;
  }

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
  template <class Enum>
  void get_name(const Json& node, Enum& value, Enum last) const {
    int k = 0;
    while (k <= static_cast<int>(last) && node != name_of(static_cast<Enum>(k))) ++k;
    require(k <= static_cast<int>(last), "a name that this version knows");
    value = static_cast<Enum>(k);
  }

  void get(Json& node, Covers& value) { get_name(node, value, Covers::kContinuum); }
  void get(Json& node, Regime& value) { get_name(node, value, Regime::kNone); }
  void get(Json& node, Stop& value) { get_name(node, value, Stop::kDiscretization); }
  void get(Json& node, std::string& value) { require(node.is_string(), "text"), node.get_to(value); }
  void get(Json& node, double& value) {
    require(node.is_number() || node.is_null(), "numbers");
    value = node.is_null() ? INFINITY : node.get<double>();
  }
  template <class T>
  void get(Json& node, T& value) {
    if constexpr (std::is_integral_v<T>) {
      require(node.is_number_integer(), "whole numbers"), node.get_to(value);
    } else {
      enter(node, [&] { fields(*this, value); });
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
  std::string key_;
};

/// Everything that uses a report relies on lists that belong together being of one length.
void check_lengths(const InputFile& file, const Report& report) {
  const auto same = [&](const Coordinates& points, std::initializer_list<size_t> others) {
    for (const auto& [name, values] : points) {
      const auto fits = [&, size = values.size()](size_t other) { return other == 0 || other == size; };
      if (values.size() != points[0].second.size() || !std::ranges::all_of(others, fits)) {
        file.fail("the list {} differs in length from those that go with it", in_quotes(name));
      }
    }
    if (points.empty() && std::max(others) > 0) file.fail("there are values without their points");
  };
  for (const Result& result : report.results) {
    const Prior& prior = result.prior;
    const size_t count = prior.weights.size();
    if (result.covers != Covers::kMatrix) same(prior.atoms, {count});
    if (count == 0 || (result.covers == Covers::kMatrix && prior.rows.size() != count) ||
        (!prior.labels.empty() && prior.labels.size() != count)) {
      file.fail("a prior needs one weight for each atom");
    }
    if (std::ranges::any_of(prior.rows, [&](Index row) { return row < 0 || row >= result.inputs; })) {
      file.fail("a prior has a row outside its matrix");
    }
  }
  for (const Limit& limit : report.limits) {
    for (const auto* prior : {&limit.pirp, &limit.limit}) {
      if (*prior)
        same(limit.at, {(*prior)->density.size()}), same((*prior)->atoms, {(*prior)->weights.size()});
    }
  }
  for (const Evaluation& evaluation : report.evaluations) {
    same(evaluation.at,
         {evaluation.f_k.size(), evaluation.f_k_standard_error.size(), evaluation.gradient.size()});
    if (const auto& by = evaluation.by_value) {
      same(by->values, {by->probability.size(), by->information.size()});
      if (by->probability.size() != by->information.size()) file.fail("\"by_value\" is incomplete");
    }
  }
}

Json parse(const InputFile& file) {
  constexpr int kDeepest = 32;
  try {
    return Json::parse(file.text(), [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > kDeepest) file.fail("is nested too deeply for a result");
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    file.fail("is not JSON: {}", cause.substr(cause.find(' ') + 1, 200));
  }
}

Report read_json(const InputFile& file) {
  Json root = parse(file);
  if (!root.is_object() || !root.contains("format")) file.fail("is not a result that pirp wrote");
  Reader io(file, root);
  Index format = 0;
  io("format", format);
  if (format != kFormat)
    file.fail("has format {}, and this version of pirp reads format {}", format, kFormat);
  Report report;
  io("device", report.device);
  io("model", report.model);
  io("approximation", report.approximation);
  io("limits", report.limits);
  if (report.limits.empty() && root.contains("regime")) fields(io, report.limits.emplace_back());
  const Json& results = root.emplace("results", Json::array()).first.value();
  if (results.is_array() && !results.empty() && results[0].contains("prior")) {
    io("results", report.results);
  } else {
    io("results", report.evaluations);
  }
  check_lengths(file, report);
  return report;
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

Report from_json(std::string_view json, const std::string& name) { return io::read_json({name, json}); }

Report read_report(const std::string& path) { return io::read_json(io::InputFile::open(path)); }

}  // namespace pirp
