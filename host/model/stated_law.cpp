// Writes out the laws that a model file states, as a chain of scalar laws.
#include <fmt/format.h>

#include <algorithm>

#include "host/model/derived/derived_statistic.hpp"
#include "host/model/derived/step_cells.hpp"
#include "host/model/joint.hpp"
#include "host/model/reduction/reduction.hpp"
#include "host/model/resolution/held_values.hpp"

namespace pirp::model {
namespace {

std::string name_of_part(const std::string& name, const StatedLaw& stated, Index row, Index part) {
  if (stated.shape().rank() == 0) return name;
  if (stated.shape().rank() == 2) return fmt::format("{}[{}, {}]", name, row + 1, part + 1);
  return fmt::format("{}[{}]", name, row + part + 1);
}

/// Adds the laws of each row, and returns the statistic as later formulas see it.
Array add_rows(const Statistic& statistic, const StatedLaw& stated, std::optional<double> fixed,
               Joint& joint) {
  if (fixed && stated.shape().rank() > 0)
    stated.source().fail(
        fmt::format("{} has several numbers, so it cannot be fixed at one value", statistic.name));
  std::vector<Expr> rows;
  for (Index row = 0; row < larger(stated.rows(), Index{1}); ++row) {
    std::vector<Expr> values;
    for (const Law& law : stated.laws(static_cast<double>(row), index_of(joint.next_variable()))) {
      const std::string name = name_of_part(statistic.name, stated, row, std::ssize(values));
      Output output{name, law, statistic.role, &stated.source()};
      if (stated.rows() > 0) output.row = row;
      values.push_back(joint.add(std::move(output), fixed.value_or(0)));
      if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(name, law.value());
    }
    rows.push_back(look_up(stated.numbers(static_cast<double>(row), values),
                           stated.rows() > 0 ? column_index() : row_index()));
  }
  return {look_up(rows, row_index()), stated.shape()};
}

/// The comparisons and roundings that a law makes of these statistics, and of no parameter.
std::vector<Expr> steps_in(const Law& law, Mask statistics) {
  std::vector<Expr> steps =
      (law.parents() & statistics) == 0 ? std::vector<Expr>() : all_nodes(formulas_of({law}));
  std::erase_if(steps, [&](const Expr& node) {
    return !is_step(node) || !node.uses(statistics) || node.uses(~statistics);
  });
  return steps;
}

class Writer {
 public:
  /// With a number of copies, it takes sufficient statistics where it can.
  Writer(const Instance& instance, std::optional<double> copies)
      : instance_(instance),
        spec_(instance.spec),
        statistics_(spec_.observations.empty() ? spec_.statistics : spec_.observations),
        needed_(spec_.needed(statistics_)),
        copies_(copies),
        scope_(instance.scope) {}

  Joint run() {
    if (instance_.is_wide()) {
      refuse(spec_.file, fmt::format("the model has {} parameters, and a channel can have {}",
                                     instance_.parameters.size(), kMaxScalarParameters));
    }
    // What may be reduced comes last, so that the other outputs have the same variables either way.
    std::vector<std::pair<const Statistic*, StatedLaw>> apart;
    bool skips_unneeded = false;
    for (const Statistic& statistic : statistics_) {
      const bool is_needed = std::ranges::count(needed_, &statistic) > 0;
      if (!is_needed && (skips_unneeded || !spec_.observations.empty())) continue;
      if (!states_law(statistic.definition)) {
        scope_.set(statistic.name, add_derived_statistic(joint_, statistic, scope_, instance_));
        continue;
      }
      const StatedLaw stated(statistic.definition, scope_, statistic.name);
      const bool is_vector = stated.rows() > 0 || stated.multi_normal();
      if (!is_needed && is_vector) {
        skips_unneeded = true;
      } else if ((is_vector || !spec_.observations.empty()) && spec_.stands_alone(statistic, needed_)) {
        apart.emplace_back(&statistic, stated);
        skips_unneeded = true;
      } else {
        add(statistic, stated);
      }
    }
    for (const auto& [statistic, stated] : apart) {
      if (!add_reduced(*statistic, stated)) add(*statistic, stated);
    }
    drop_unused();
    if (spec_.approximate) approximate_sums(joint_);
    eliminate_summands(joint_);
    return std::move(joint_);
  }

 private:
  [[noreturn]] static void refuse(const std::string& place, const std::string& cause) {
    throw TooManyOutcomes(fmt::format(
        "{}: {}, so its outcomes cannot be listed; `limit` gives its Jeffreys prior", place, cause));
  }

  static Index laws_in(const StatedLaw& stated) {
    return larger(stated.rows(), Index{1}) * stated.laws_per_row();
  }

  [[nodiscard]] bool has_room_for(const StatedLaw& stated) const {
    return copies_.value_or(1) == 1 && std::ssize(joint_.outputs) + laws_in(stated) <= kMaxOutputs;
  }

  void add(const Statistic& statistic, const StatedLaw& stated) {
    if (!has_room_for(stated)) {
      refuse(statistic.place,
             copies_.value_or(1) > 1
                 ? "the sample has no small sufficient statistic"
                 : fmt::format("the model's statistics have over {} components", kMaxOutputs));
    }
    const std::size_t first = joint_.outputs.size();
    scope_.set(statistic.name, add_rows(statistic, stated, instance_.fixed_value(statistic.name), joint_));
    Mask unseen = 0;
    for (const Output& output : std::span(joint_.outputs).first(first))
      unseen |= output.role == Role::kHidden ? output.law.variable.mask() : 0;
    for (std::size_t i = first; i < joint_.outputs.size(); ++i) {
      for (const Expr& step : steps_in(joint_.outputs[i].law, unseen))
        note_steps(joint_, step, instance_.region);
    }
  }

  bool add_reduced(const Statistic& statistic, const StatedLaw& stated) {
    // A result names the values of S, so S stays as it was written if it can.
    const bool is_wanted =
        statistic.role == Role::kTarget || (statistic.role == Role::kAveraged && !has_room_for(stated));
    if (!copies_ || !is_wanted) return false;
    const auto laws = sufficient_laws(stated, *copies_, instance_, index_of(joint_.next_variable()));
    if (!laws || (std::ssize(*laws) >= laws_in(stated) && has_room_for(stated))) return false;
    for (const Law& law : *laws) {
      const std::string name = fmt::format("summary {} of {}", &law - laws->data() + 1, statistic.name);
      joint_.add({name, law, statistic.role, &stated.source()});
      if (statistic.role == Role::kAveraged) joint_.conditions.emplace_back(name, law.variable);
    }
    return true;
  }

  void drop_unused() {
    Mask used = 0;
    for (auto output = joint_.outputs.end(); output != joint_.outputs.begin();) {
      if ((--output)->role == Role::kHidden && !output->law.variable.uses(used)) {
        output = joint_.outputs.erase(output);
      } else {
        used |= output->law.parents() | output->law.variable.mask();
      }
    }
  }

  const Instance& instance_;
  const Spec& spec_;
  const std::vector<Statistic>& statistics_;
  std::vector<const Statistic*> needed_;
  std::optional<double> copies_;
  Scope scope_;
  Joint joint_;
};

}  // namespace

Joint stated_law(const Instance& instance) { return Writer(instance, std::nullopt).run(); }

Joint reduced_law(const Instance& instance, double copies) { return Writer(instance, copies).run(); }

bool can_write_out(const Instance& instance) {
  try {
    if (!instance.observation) stated_law(instance);
    return true;
  } catch (const TooManyOutcomes&) {
    return false;
  }
}

}  // namespace pirp::model
