#include "host/estimate/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/estimate/sorting.hpp"
#include "pirp/error.hpp"

namespace pirp::estimate {
namespace {

[[noreturn]] void refuse(const Observations& observations, const std::string& cause) {
  throw InputError(
      fmt::format("{}: {}", observations.name.empty() ? "the observations" : observations.name, cause));
}

bool is_whole_below(double value, double end) {
  return value >= 0 && value < end && value == std::floor(value);
}

Coded code(std::span<const double> values, const RunContext& context) {
  constexpr size_t kRowsBetweenPolls = 1 << 18;
  std::unordered_map<double, Code> first_seen;
  std::vector<std::pair<double, Code>> distinct;
  Coded coded{std::vector<Code>(values.size(), -1)};
  for (size_t i = 0; i < values.size(); ++i) {
    if ((i + 1) % kRowsBetweenPolls == 0) context.throw_if_stopped();
    if (std::isnan(values[i])) continue;
    const auto [entry, is_new] = first_seen.try_emplace(values[i], static_cast<Code>(distinct.size()));
    if (is_new) distinct.emplace_back(*entry);
    coded.codes[i] = entry->second;
  }
  sort_until_stopped(std::span(distinct), context);
  std::vector<Code> ranks(distinct.size());
  for (const auto& [value, seen] : distinct) ranks[seen] = static_cast<Code>(coded.levels++);
  for (Code& one : coded.codes) one = one < 0 ? one : ranks[one];
  return coded;
}

template <class T>
std::vector<double> pick(const std::vector<T>& values, std::span<const Index> rows) {
  std::vector<double> picked(rows.size());
  std::ranges::transform(rows, picked.begin(), [&](Index row) { return values[row]; });
  return picked;
}

/// Conditioning on a number that was measured leaves nothing to compare within its values.
void refuse_lone_strata(const Observations& observations, const Sample& sample) {
  std::vector<double> totals(sample.stratum.levels);
  double all = 0;
  for (Index i = 0; i < sample.rows(); ++i) {
    totals[sample.stratum.codes[i]] += sample.counts[i];
    all += sample.counts[i];
  }
  const auto alone = std::ranges::count(totals, 1);
  if (observations.given.empty() || 2 * static_cast<double>(alone) <= all) return;
  refuse(observations,
         fmt::format("`given`: {} of the {} observations share their value with no other. Round "
                     "it, so that inputs can be compared at each value",
                     alone, all));
}

}  // namespace

Coded code_jointly(std::span<const ObservedColumn> columns, Index rows, const RunContext& context) {
  if (columns.empty()) return {std::vector<Code>(rows), 1};
  Coded joint = code(columns[0].values, context);
  std::vector<double> pairs;
  for (const ObservedColumn& column : columns.subspan(1)) {
    const Coded next = code(column.values, context);
    pairs.assign(rows, NAN);
    for (Index i = 0; i < rows; ++i) {
      if (joint.codes[i] >= 0 && next.codes[i] >= 0)
        pairs[i] = static_cast<double>(joint.codes[i] * next.levels + next.codes[i]);
    }
    joint = code(pairs, context);
  }
  return joint;
}

std::vector<std::string> labels_of(const Coded& coded, std::span<const ObservedColumn> columns) {
  std::vector<std::string> labels(coded.levels);
  for (size_t i = 0; i < coded.codes.size(); ++i) {
    if (coded.codes[i] < 0 || !labels[coded.codes[i]].empty()) continue;
    std::string& label = labels[coded.codes[i]];
    for (const ObservedColumn& column : columns) {
      const double value = column.values[i];
      if (&column != columns.data()) label += ", ";
      label += column.categories.empty() ? fmt::format("{}", value + 0.0)
                                         : column.categories[static_cast<size_t>(value)];
    }
  }
  return labels;
}

void check_observations(const Observations& observations) {
  if (observations.input.empty() || observations.output.empty())
    refuse(observations, "a list of observations needs both `input` and `output`");
  const size_t rows = observations.input[0].values.size();
  if (rows > kMaxDataRows)
    refuse(observations, fmt::format("there are {} rows, and the limit is {}", rows, kMaxDataRows));
  const auto check_length = [&](const std::string& name, const std::vector<double>& values) {
    if (values.size() != rows)
      refuse(observations, fmt::format("{} has {} values, but the input has {}", name, values.size(), rows));
  };
  for (const auto* columns : {&observations.input, &observations.output, &observations.given}) {
    for (const auto& [name, values, categories] : *columns) {
      check_length("the column \"" + name + '"', values);
      for (size_t i = 0; i < rows && !categories.empty(); ++i) {
        if (std::isnan(values[i]) || is_whole_below(values[i], static_cast<double>(categories.size())))
          continue;
        refuse(observations,
               fmt::format("row {} of \"{}\" is {}, which is the place of none of its {} categories", i + 1,
                           name, values[i], categories.size()));
      }
    }
  }
  if (!observations.count.empty()) check_length("`count`", observations.count);
  for (size_t i = 0; const double count : observations.count) {
    ++i;
    if (!std::isnan(count) && !is_whole_below(count, HUGE_VAL))
      refuse(observations,
             fmt::format("`count` is {} in row {}, but must be a whole number from 0 up", count, i));
  }
}

Sample make_sample(const Observations& observations, const RunContext& context) {
  check_observations(observations);
  const Index rows = std::ssize(observations.input[0].values);
  const Coded input = code_jointly(observations.input, rows, context),
              stratum = code_jointly(observations.given, rows, context);
  Sample sample{labels_of(input, observations.input)};
  std::vector<Index> kept;
  for (Index i = 0; i < rows; ++i) {
    const double count = observations.count.empty() ? 1 : observations.count[i];
    const auto is_missing = [&](const ObservedColumn& column) { return std::isnan(column.values[i]); };
    if (input.codes[i] < 0 || stratum.codes[i] < 0 || std::isnan(count) ||
        std::ranges::any_of(observations.output, is_missing)) {
      ++sample.incomplete_rows;
    } else if (count > 0) {
      kept.push_back(i);
      sample.counts.push_back(count);
    }
  }
  if (kept.empty()) {
    refuse(observations, sample.incomplete_rows == 0 ? "there are no observations"
                                                     : "every row with observations has a missing value");
  }
  sample.input = code(pick(input.codes, kept), context);
  sample.stratum = code(pick(stratum.codes, kept), context);
  sample.seen.resize(sample.input.levels);
  for (Index i = 0; i < sample.rows(); ++i) sample.seen[sample.input.codes[i]] = input.codes[kept[i]];
  for (const auto& [name, values, categories] : observations.output)
    sample.outputs.push_back({name, pick(values, kept), categories});
  refuse_lone_strata(observations, sample);
  return sample;
}

}  // namespace pirp::estimate
