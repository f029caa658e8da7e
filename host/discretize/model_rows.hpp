// A discretised model's rows at any points, within the command's memory budget.
#pragma once

#include "common/backend_pool.hpp"
#include "host/discretize/experiment.hpp"

namespace pirp::model {

class ModelRows {
 public:
  /// It refers to the context's back ends, and to the experiment behind `discretized`.
  ModelRows(const RunContext& context, const Discretized& discretized);

  [[nodiscard]] std::unique_ptr<Channel> on_host(const Table& points);
  /// Wherever a solve's sweeps over them are fastest.
  [[nodiscard]] std::unique_ptr<Channel> for_sweeps(const Table& points, Method method,
                                                    RowsUse use = RowsUse::kWhole);

 private:
  RowSource source(const Table& points);
  void size_rows(const Table& points);

  BackendPool* backends_;
  Discretized::Rows rows_;
  bool is_one_program_;
  double work_per_cell_;
  Index sized_for_ = 0, cells_per_row_ = 0;
  double most_row_bytes_ = 0;
};

/// ModelRows::on_host(), as a function.
Family host_family(const RunContext& context, const Discretized& discretized);

/// A model on the host, at a resolution whose error is far below any that matters in a continuous prior.
struct FineModel {
  Family rows;  ///< It keeps its own copy of the model.
  Discretized discretized;
};
/// Each level is finer than the one before.
FineModel fine_model(const Spec& spec, const Setting& setting, int level, const RunContext& context);

}  // namespace pirp::model
