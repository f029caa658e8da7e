// The Fisher information of an experiment as it is stated: at its own size, and with its own data.
//
// Where every law is seen, the information is a sum over them. That sum is a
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
  /// That in the statistics with this role, each given those before it. Without one, in all that are seen.
  std::optional<model::Role> role;
  /// About the nuisance parameters too, and not only about those of interest.
  bool covers_nuisances = false;
  /// Only in the statistics that use n, or else in one draw of the observations.
  bool is_per_n = false;
  int level = 0;  ///< Of any quadrature.

  [[nodiscard]] bool counts(const model::Statistic& statistic, const model::Spec& spec) const;
  /// How many independent copies of the laws there are.
  [[nodiscard]] double copies(const model::Instance& instance) const;
};

/// Whether a statistic's law concentrates as n grows.
bool settles(const model::Statistic& statistic, const model::Spec& spec);

/// Whether what is seen is functions of a sample, which may say less than its draws.
bool sees_only_summaries(const model::Spec& spec);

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
  Index columns = 0;
  double work_per_row = 0;
};
/// Each level is finer than the one before. Throws InputError.
using Discretizer =
    std::function<FineChannel(const model::Spec& spec, const model::Setting& setting, int level)>;

/// In all that is seen, about the parameters of interest. It uses only their values.
std::unique_ptr<StatedInformation> channel_information(FineChannel channel, Domain domain);

/// Some fixed, irregular combinations of the numbers.
std::vector<double> projections(std::span<const double> numbers, int count);

}  // namespace pirp::asymptotics
