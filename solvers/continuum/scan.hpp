// A mesh with its rows: what shows where R is high anywhere in the domain.
#pragma once

#include "solvers/continuum/mesh.hpp"

namespace pirp::continuum {

class DomainScan {
 public:
  /// It refers to `family` and `context`.
  DomainScan(Mesh mesh, const Family& family, const RunContext& context);

  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] const Table& points() const { return points_; }
  /// They are built at the first call, and kept.
  Channel& rows();
  /// At every point. Rows that are not kept are built a few at a time.
  std::vector<double> values(const Objective& objective);

 private:
  Mesh mesh_;
  const Family& family_;
  const RunContext& context_;
  Table points_;
  std::unique_ptr<Channel> rows_;
};

}  // namespace pirp::continuum
