// The keys of each result in JSON, by which a test holds the package's annotations in step with the library.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/io/format/fields.hpp"

namespace pirp {

/// A visitor of io::describe(), which keeps the keys of the outermost object.
struct FieldNames {
  std::vector<std::string> keys;

  template <class Struct>
  static std::vector<std::string> of() {
    FieldNames names;
    const Struct blank{};
    io::describe(names, blank);
    return names.keys;
  }

  void operator()(const io::Field& field, const auto&) { keys.emplace_back(field.key); }
  void derived(const io::Field& field, bool) { keys.emplace_back(field.key); }
  bool has(std::string_view, bool) { return true; }
  void group(std::string_view key, bool, const auto&) { keys.emplace_back(key); }
  template <class Part>
  void part(std::string_view, const std::optional<Part>&, const auto& body) {
    const Part blank{};
    body(blank);
  }
  void rest(const auto&) {}
};

/// By the name of the Python class.
inline std::map<std::string, std::vector<std::string>> field_names() {
  return {{"Constraint", FieldNames::of<ConstraintResult>()},
          {"ContinuousPrior", FieldNames::of<ContinuousPrior>()},
          {"Distance", FieldNames::of<Distance>()},
          {"Estimate", FieldNames::of<Estimate>()},
          {"Evaluation", FieldNames::of<Evaluation>()},
          {"Limit", FieldNames::of<Limit>()},
          {"Responses", FieldNames::of<Responses>()},
          {"Result", FieldNames::of<Result>()},
          {"Run", FieldNames::of<Report>()}};
}

}  // namespace pirp
