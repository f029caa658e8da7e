// The Fisher information of an experiment as it is stated: at its own size, and with its own data.
//
// Where each law is seen, and S comes before T, the information is a sum over the laws of T. That sum is a
// formula in vectors if they are independent, and else a quadrature over the laws before each. For any other
// model it is read off the rows of its channel.
#pragma once

#include "common/backend.hpp"
#include "host/asymptotics/stated/information_sum.hpp"
#include "host/model/instance.hpp"
#include "host/numerics/not_computable.hpp"

namespace pirp::asymptotics {

class StatedInformation {
 public:
  virtual ~StatedInformation() = default;

  /// Adds weight * J. `parameters` has a value for every one that is not fixed.
  virtual void add(std::span<const double> parameters, double weight, InformationSum& into) = 0;
  /// Numbers that are equal wherever the laws are, and hardly ever otherwise. There are at least `count`.
  virtual std::vector<double> signature(std::span<const double> parameters, int count) = 0;
  /// Of one call of add(), in nanoseconds, very roughly. It decides what is within reach, so it is no timing.
  [[nodiscard]] virtual double work() const = 0;
  /// It needs no finer level.
  [[nodiscard]] virtual bool is_exact() const { return false; }
};

/// Which information is wanted.
struct InformationQuery {
  /// Each of the statistics or observations for which this holds adds its own, given those before it.
  std::function<bool(const model::Statistic&)> counts;
  /// About the nuisance parameters too, and not only about those of interest.
  bool covers_nuisances = false;
  /// Of one draw, where there are observations.
  bool is_per_draw = false;
  int level = 0;  ///< Of any quadrature.
};

/// The statistics that have laws of their own: the observations, if there are any.
const std::vector<model::Statistic>& laws_of(const model::Spec& spec);

/// Null unless the information is a sum over the laws, with the nuisance parameters known. The result refers
/// to the instance and the context. Throws NotComputable.
std::unique_ptr<StatedInformation> summed_information(const model::Instance& instance,
                                                      const InformationQuery& query,
                                                      const RunContext& context);
/// The quadrature alone.
std::unique_ptr<StatedInformation> chain_information(const model::Instance& instance,
                                                     const InformationQuery& query,
                                                     const RunContext& context);

/// A model's rows at any points, fine enough to stand for the model.
struct FineChannel {
  Family rows;
  std::vector<Index> group_ends;  ///< The column after each group's last.
  double work_per_row = 0;
};
/// Each level is finer than the one before. Throws InputError.
using Discretizer =
    std::function<FineChannel(const model::Spec& spec, const model::Setting& setting, int level)>;

/// In T given all that is conditioned on, about the parameters of interest. It uses only their values.
std::unique_ptr<StatedInformation> channel_information(FineChannel channel, Domain domain);

/// Some fixed, irregular combinations of the numbers.
std::vector<double> projections(std::span<const double> numbers, int count);

}  // namespace pirp::asymptotics
