// The joint law of a model's statistics, as a chain of scalar laws.
#pragma once

#include <string>
#include <vector>

#include "host/model/instance.hpp"
#include "pirp/error.hpp"

namespace pirp::model {

/// A count may be fixed through a mean that is typed to a few digits, and so be this far from whole.
inline constexpr double kCountRounding = 1e-6;

/// The model is valid, but no channel can list its outcomes.
class TooManyOutcomes : public InputError {
 public:
  using InputError::InputError;
};

/// One link of the chain. Its law may use the parameters and the outputs before it.
struct Output {
  std::string name;
  /// Where the role is kFixed, the value stands in for the variable, here and in later laws.
  Law law;
  Role role = Role::kTarget;  ///< Never kEach.
  const Formula* source = nullptr;
  /// If set, the nodes go where this law lies. `law` may then hold any share of the joint density.
  std::optional<Law> guide;
  bool is_function = false;  ///< Of other statistics, so that it has no law of its own to settle by.
  std::optional<Index> row;  ///< Of the vector that it is written out from.
};

/// Sums over a sample whose law has no closed form.
struct Sums {
  struct Component {
    Role role;  ///< The fixed ones come first, and the targets last.
    double fixed;
    const Formula* source;
  };
  struct Part {
    double count;                ///< Of draws.
    std::vector<Expr> features;  ///< What each draw adds to each component, in terms of the only output.
  };
  std::vector<Component> components;
  std::vector<Part> parts;
};

/// The outputs need not be the statistics themselves, but they carry the same information: the averaged
/// ones determine S, and given S, the targets are in one-to-one correspondence with T.
struct Joint {
  std::vector<Output> outputs;
  Named<Expr> conditions;  ///< Each averaged statistic, in terms of the outputs.
  /// If set, the only output is one draw, and `conditions` take component k as the variable kFirstScratch +
  /// k.
  std::optional<Sums> sums;

  /// The variable of the output that is added next.
  [[nodiscard]] Expr next_variable() const;
  /// Adds an output, with its value if the role is to fix it, and returns what later laws should use for it.
  Expr add(Output output, const Expr& value = 0);
};

/// Throws InputError if one of the first laws of a chain is invalid somewhere, as `varying` varies from `at`.
void check_outputs(std::span<const Output> outputs, const Instance& instance, const Region& region,
                   Mask varying, const Values& at = {});

/// Leaves out what no part of T or S depends on. Throws InputError.
Joint joint_law(const Instance& instance);

/// The laws that the file states, with vectors written out: those of the statistics, or of one draw. Throws
/// InputError.
Joint stated_law(const Instance& instance);

/// The same for so many independent copies, with sufficient statistics in place of what has them.
Joint reduced_law(const Instance& instance, double copies);

/// Whether stated_law() has variables enough.
bool can_write_out(const Instance& instance);

}  // namespace pirp::model
