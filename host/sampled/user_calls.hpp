// Calls of the user's own code. To the formulas, their results are more inputs.
#pragma once

#include "host/model/instance.hpp"
#include "host/sampled/point_map.hpp"

namespace pirp::sampled {

class UserCalls {
 public:
  /// Keeps a reference to the instance.
  explicit UserCalls(const model::Instance& instance);

  /// Takes the calls that are read in a scope, which then refers to this.
  void serve(Scope& scope);
  [[nodiscard]] const InputLayout& layout() const { return layout_; }

  /// Fills in the results, in each row of inputs. Throws InputError, with the point, if the code throws or
  /// gives a number that is not finite.
  void complete(Table& inputs);
  /// Also returns, for each row, the gradient of each result in the parameters of interest.
  Table complete_with_tangents(Table& inputs);

 private:
  struct Call {
    const model::DeclaredFunction* function;
    std::uint64_t hash;
    std::vector<MapEntry> arguments;
    Index width, offset;  ///< Of its arguments; of its result among the inputs.
    std::optional<PointMap> map;
  };

  /// Notes a call, unless it is known, and returns its result. Throws InputError.
  Array add(const model::DeclaredFunction& function, std::span<const Array> arguments, const Formula& source);
  PointMap& map_of(Call& call) const;
  /// `each` numbers for each row.
  Table run(const Call& call, const UserFunction::Batch& code, Index each, const Table& arguments,
            const Table& inputs) const;
  void store(const Call& call, const Table& arguments, Table& inputs) const;
  Table tangents_by_differences(Table& inputs);
  Table tangents_by_jacobians(Table& inputs);

  const model::Instance& instance_;
  InputLayout layout_;
  std::vector<Call> calls_;
};

}  // namespace pirp::sampled
