#include "host/sampled/user_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/noise.hpp"
#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::sampled {
namespace {

/// A solver's own error would swamp a much shorter difference.
constexpr double kDifferenceStep = 1e-4;

/// Towards the inside of the domain. 0 along an axis that is not free.
double difference_step(const Domain& domain, Point point, int k) {
  const Axis& axis = domain.axes[k];
  if (!axis.is_free()) return 0;
  const double step = kDifferenceStep * (axis.low > 0 ? smaller(axis.width(), point[k]) : axis.width());
  const bool has_room_below = point[k] - step >= axis.low;
  point[k] += step;
  return has_room_below && (point[k] > axis.high || !domain.contains(point)) ? -step : step;
}

}  // namespace

UserCalls::UserCalls(const model::Instance& instance)
    : instance_(instance), layout_{instance.dimension, std::ssize(instance.parameters)} {}

void UserCalls::serve(Scope& scope) {
  for (const model::DeclaredFunction& function : instance_.spec.functions) {
    scope.functions[function.name] = [this, &function](std::span<const Array> arguments,
                                                       const Formula& source) {
      return add(function, arguments, source);
    };
  }
}

Array UserCalls::add(const model::DeclaredFunction& function, std::span<const Array> arguments,
                     const Formula& source) {
  if (!function.code.values) {
    throw InputError(fmt::format("{}: {} stands for your own code, which has to be given from Python or C++",
                                 function.place, function.name));
  }
  if (arguments.empty()) source.fail(function.name + " needs an argument");
  Call call{&function, 0, {}, 0, layout_.size()};
  for (const Array& argument : arguments) {
    if (argument.element.uses(kDataSide))
      source.fail(function.name + " cannot take a statistic, or a parameter that is averaged over");
    if (argument.shape.rank() == 2) source.fail(function.name + " takes numbers and vectors, and no matrix");
    if ((argument.element.indices() & ~row_index().indices()) != 0)
      source.fail(function.name + " cannot be called within a loop; let it return all its values at once");
    call.arguments.push_back({argument.element, argument.shape.rows, call.width});
    call.width += argument.shape.size();
    call.hash = child_seed(call.hash + argument.shape.size(), argument.element.hash());
  }
  auto known = std::ranges::find_if(
      calls_, [&](const Call& other) { return other.function == &function && other.hash == call.hash; });
  if (known == calls_.end()) {
    known = calls_.insert(known, std::move(call));
    layout_.results += function.size;
  }
  return Array::of_input(known->offset, {function.size > 1 ? function.size : 0}, kPointSide,
                         "the result of " + function.name);
}

PointMap& UserCalls::map_of(Call& call) const {
  return call.map ? *call.map : call.map.emplace(call.arguments, call.width, layout_);
}

Table UserCalls::run(const Call& call, const UserFunction::Batch& code, Index each, const Table& arguments,
                     const Table& inputs) const {
  Table results{static_cast<int>(each), std::vector<double>(arguments.size() * each, NAN)};
  const auto fail = [&](Index row, const std::string& cause) {
    throw InputError(fmt::format("{}: {}{} {} at {}", call.function->place,
                                 &code == &call.function->code.values ? "" : "the jacobian of ",
                                 call.function->name, cause, instance_.describe(inputs[row])));
  };
  const auto error_in = [&](Index first, Index last) -> std::optional<std::string> {
    try {
      code({last - first, call.width, arguments[first].data()},
           std::span(results.values).subspan(first * each, (last - first) * each));
      return std::nullopt;
    } catch (const std::exception& error) {
      return error.what();
    }
  };
  if (std::optional<std::string> error = error_in(0, arguments.size())) {
    // Halving finds the point. If neither half fails, the fault lies with the batch, and its first point
    // stands for it.
    Index first = 0;
    for (Index last = arguments.size(); last - first > 1;) {
      const Index middle = (first + last) / 2;
      std::optional<std::string> narrower = error_in(first, middle);
      if (narrower) last = middle;
      if (!narrower && (narrower = error_in(middle, last))) first = middle;
      if (!narrower) break;
      error = narrower;
    }
    fail(first, fmt::format("failed ({})", *error));
  }
  const auto bad =
      std::ranges::find_if_not(results.values, [](double value) { return std::isfinite(value); });
  if (bad != results.values.end()) fail((bad - results.values.begin()) / each, fmt::format("gave {}", *bad));
  return results;
}

void UserCalls::store(const Call& call, const Table& arguments, Table& inputs) const {
  const Table results = run(call, call.function->code.values, call.function->size, arguments, inputs);
  for (Index i = 0; i < inputs.size(); ++i) std::ranges::copy(results[i], inputs[i].begin() + call.offset);
}

void UserCalls::complete(Table& inputs) {
  for (Call& call : inputs.size() == 0 ? std::span<Call>() : calls_) {
    Table arguments = numerics::zeros(inputs.size(), call.width);
    for (Index i = 0; i < inputs.size(); ++i) map_of(call)(inputs[i], arguments[i]);
    store(call, arguments, inputs);
  }
}

Table UserCalls::complete_with_tangents(Table& inputs) {
  if (calls_.empty() || inputs.size() == 0) return {};
  const bool has_all =
      std::ranges::all_of(calls_, [](const Call& call) { return bool{call.function->code.jacobian}; });
  return has_all ? tangents_by_jacobians(inputs) : tangents_by_differences(inputs);
}

Table UserCalls::tangents_by_differences(Table& inputs) {
  const int dimension = layout_.dimension;
  const Index count = inputs.size();
  Table all = inputs;
  std::vector<double> steps;
  for (Index i = 0; i < count; ++i) {
    for (int k = 0; k < dimension; ++k) {
      if (steps.emplace_back(difference_step(instance_.domain, to_point(inputs[i].first(dimension)), k)) == 0)
        continue;
      all.push_back(inputs[i]);
      all[all.size() - 1][k] += steps.back();
    }
  }
  complete(all);
  Table tangents = numerics::zeros(count, layout_.results * dimension);
  for (Index i = 0, next = count; i < count; ++i) {
    std::ranges::copy(all[i], inputs[i].begin());
    for (int k = 0; k < dimension; ++k) {
      const double step = steps[i * dimension + k];
      if (step == 0) continue;
      const std::span<const double> moved = all[next++];
      for (Index j = layout_.parameters; j < layout_.size(); ++j)
        tangents[i][(j - layout_.parameters) * dimension + k] = (moved[j] - all[i][j]) / step;
    }
  }
  return tangents;
}

Table UserCalls::tangents_by_jacobians(Table& inputs) {
  const int dimension = layout_.dimension;
  Table tangents = numerics::zeros(inputs.size(), layout_.results * dimension);
  for (Call& call : calls_) {
    Table arguments = numerics::zeros(inputs.size(), call.width),
          slopes = numerics::zeros(inputs.size(), call.width * dimension);
    for (Index i = 0; i < inputs.size(); ++i) map_of(call)(inputs[i], tangents[i], arguments[i], slopes[i]);
    store(call, arguments, inputs);
    const Index size = call.function->size;
    const Table jacobians = run(call, call.function->code.jacobian, size * call.width, arguments, inputs);
    for (Index i = 0; i < inputs.size(); ++i) {
      for (Index entry = 0; entry < jacobians.width; ++entry) {
        double* tangent = &tangents[i][(call.offset - layout_.parameters + entry / call.width) * dimension];
        for (int k = 0; k < dimension; ++k)
          tangent[k] += jacobians[i][entry] * slopes[i][entry % call.width * dimension + k];
      }
    }
  }
  return tangents;
}

}  // namespace pirp::sampled
