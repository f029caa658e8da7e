#include "host/io/format/check_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/io/format/check_data.hpp"
#include "host/io/format/enum_names.hpp"
#include "host/io/format/fields.hpp"
#include "host/io/format/strings.hpp"
#include "pirp/error.hpp"

namespace pirp::io {
namespace {

/// A visitor of describe().
class ReportChecker {
 public:
  explicit ReportChecker(std::string_view name) : name_(name) {}

  void check(const Result& result) {
    describe(*this, result);
    const Prior& prior = result.prior;
    const size_t count = prior.weights.size();
    const bool of_matrix = result.covers == Covers::kMatrix;
    check_lengths(prior.atoms, of_matrix && prior.atoms.empty() ? 0 : count);
    // A member that was stopped before its first bounds has no prior.
    const bool unsolved = !result.converged() && prior.atoms.empty();
    if ((count == 0 && !unsolved) || ((of_matrix || !prior.rows.empty()) && prior.rows.size() != count) ||
        (!prior.labels.empty() && prior.labels.size() != count)) {
      fail("a prior needs one weight for each atom");
    }
    if (std::ranges::any_of(prior.rows, [&](Index row) { return row < 0 || row >= result.inputs; }))
      fail("a prior has a row outside its matrix");
    for (const Responses& one : result.responses) {
      const size_t bins = one.edges.empty() ? one.categories.size() : one.edges.size() - 1;
      const auto is_whole_row = [&](const auto& row) { return bins > 0 && row.size() == bins; };
      if (std::ssize(one.inputs) != result.inputs || one.counts.size() != one.inputs.size() ||
          !std::ranges::all_of(one.counts, is_whole_row))
        fail("\"responses\" needs a count for each input and bin");
    }
  }
  void check(const Limit& limit) {
    describe(*this, limit);
    for (const auto* prior : {&limit.pirp, &limit.limit, &limit.jeffreys, &limit.joint}) {
      if (*prior) describe(*this, **prior);
      check_lengths(*prior && !(*prior)->at.empty() ? (*prior)->at : limit.at,
                    *prior ? (*prior)->density.size() : 0);
      if (*prior && !(*prior)->log_density.empty() &&
          (*prior)->log_density.size() != (*prior)->density.size())
        fail("\"log_density\" differs in length from \"density\"");
    }
  }
  void check(const Evaluation& evaluation) {
    describe(*this, evaluation);
    const auto& by = evaluation.by_value;
    if (by && by->probability.size() != by->information.size()) fail("\"by_value\" is incomplete");
  }

  template <class T>
  void operator()(const Field& field, const T& value) const {
    if constexpr (std::is_same_v<T, std::vector<double>>) {
      if (field.points != nullptr) check_lengths(*field.points, value.size());
    } else if constexpr (std::is_enum_v<T>) {
      if (static_cast<size_t>(value) >= enum_names(value).size())
        fail(fmt::format("\"{}\" has no value {}", field.key, static_cast<int>(value)));
    }
  }
  void derived(const Field&, bool) {}
  bool has(std::string_view, bool) { return true; }
  void group(std::string_view, bool, const auto& body) { body(); }
  void part(std::string_view, const auto& optional, const auto& body) {
    if (optional) body(*optional);
  }
  void rest(const auto&) {}

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
  }

  /// `count` is that of the values at the points, or 0 if there are none.
  void check_lengths(const Coordinates& points, size_t count) const {
    for (const auto& [name, places] : points) {
      if (places.size() != points[0].second.size() || (count != 0 && count != places.size()))
        fail(fmt::format("the list {} differs in length from those that go with it", in_quotes(name)));
    }
    if (points.empty() && count > 0) fail("there are values without their points");
  }

  std::string_view name_;
};

}  // namespace

void check_report(const Report& report, std::string_view name) {
  check_data(report.data, name);
  ReportChecker checker(name);
  for (const Result& result : report.results) checker.check(result);
  for (const Limit& limit : report.limits) checker.check(limit);
  for (const Evaluation& evaluation : report.evaluations) checker.check(evaluation);
}

}  // namespace pirp::io
