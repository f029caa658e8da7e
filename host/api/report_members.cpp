#include "host/api/report_members.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/io/format/check_report.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp {
namespace {

void check_parameters(const Coordinates& per_row, Index rows) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  for (const auto& [name, values] : per_row) {
    if (std::ssize(values) != rows || !std::ranges::all_of(values, is_finite))
      throw InputError(fmt::format("the parameter {} needs {} finite values, one per row", name, rows));
  }
}

/// The same prior, sorted by its rows' parameter values, which become its atoms.
Prior with_atoms(const Prior& old, const Coordinates& per_row) {
  std::vector<size_t> order(old.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    for (const auto& [name, values] : per_row) {
      if (values[old.rows[a]] != values[old.rows[b]]) return values[old.rows[a]] < values[old.rows[b]];
    }
    return false;
  });
  Prior prior;
  for (const size_t k : order) {
    prior.rows.push_back(old.rows[k]);
    prior.weights.push_back(old.weights[k]);
    if (!old.labels.empty()) prior.labels.push_back(old.labels[k]);
  }
  for (const auto& [name, values] : per_row) {
    auto& places = prior.atoms.emplace_back(name, std::vector<double>()).second;
    for (const Index row : prior.rows) places.push_back(values[row]);
  }
  return prior;
}

}  // namespace

bool agree(const Named<double>& a, const Named<double>& b) {
  return std::ranges::all_of(a, [&](const auto& mine) {
    return std::ranges::none_of(
        b, [&](const auto& other) { return other.first == mine.first && other != mine; });
  });
}

Report without_members(const Report& report) {
  return {.device = report.device,
          .model = report.model,
          .approximation = report.approximation,
          .data = report.data,
          .integers = report.integers,
          .notes = report.notes,
          .functions = report.functions,
          .ranks = report.ranks};
}

Report member(const Report& report, Index index) {
  const Index members = report.results.empty() ? std::ssize(report.evaluations) : std::ssize(report.results);
  if (index < 0 || index >= members)
    throw InputError(fmt::format("the report has {} members, and none has the index {}", members, index));
  Report one = without_members(report);
  const auto& given = report.results.empty() ? one.evaluations.emplace_back(report.evaluations[index]).given
                                             : one.results.emplace_back(report.results[index]).given;
  for (const Limit& limit : report.limits) {
    if (agree(limit.given, given)) one.limits.push_back(limit);
  }
  return one;
}

Index unconverged(const Report& report) {
  const auto stopped = [](const auto& members) {
    return std::ranges::count_if(members, [](const auto& one) { return one.stop != Stop::kConverged; });
  };
  return stopped(report.results) + stopped(report.evaluations) + stopped(report.limits);
}

void set_parameters(Report& report, const Coordinates& per_row) {
  io::check_report(report);
  if (per_row.empty()) throw InputError("there are no parameters to set");
  for (Result& result : report.results) {
    if (result.prior.rows.size() != result.prior.weights.size())
      throw InputError("only the rows of a matrix can be given parameter values");
    check_parameters(per_row, result.inputs);
    if (!result.prior.weights.empty()) result.prior = with_atoms(result.prior, per_row);
    result.covers = Covers::kGrid;
  }
}

}  // namespace pirp
