#include "host/system/cgroups.hpp"

#include <sched.h>

#include "host/system/resources.hpp"
#include "tests/io/scratch_file.hpp"

namespace pirp::system {
namespace {

/// A made-up root, with its own proc/ and sys/.
class CgroupTree : public ScratchFile {
 protected:
  void put(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text << '\n';
  }
};

TEST_F(CgroupTree, TheTightestAncestorBindsInVersion2) {
  put("proc/self/cgroup", "0::/slurm/job:7/step");
  put("proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  const std::string slurm = "sys/fs/cgroup/slurm/", job = slurm + "job:7/";
  put(slurm + "memory.max", "9000");
  put(slurm + "cpu.max", "250000 100000");
  put(job + "memory.max", "5000");
  put(job + "memory.current", "3000");
  put(job + "memory.stat", "anon 1000\nfile 2000\ninactive_file 1500\nactive_file 500");
  put(job + "cpu.max", "800000 100000");
  put(job + "step/memory.max", "max");
  put(job + "step/cpu.max", "max 100000");
  put(slurm + "other/memory.max", "1");
  const Cgroups groups(folder);
  EXPECT_EQ(groups.free_bytes(), 4000);
  EXPECT_EQ(groups.cores(), 3);

  put(job + "memory.high", "2500");
  EXPECT_EQ(groups.free_bytes(), 1500);
  put(slurm + "memory.current", "9500");
  EXPECT_EQ(groups.free_bytes(), 0);
}

TEST_F(CgroupTree, EachControllerHasItsOwnTreeInVersion1) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/job/step\n2:cpu,cpuacct:/user\n0::/");
  put("proc/self/mountinfo",
      "31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 30 0:28 / /cg/my\\040memory rw - cgroup cgroup rw,memory\n"
      "33 30 0:29 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "34 30 0:30 / /cg/unified rw - cgroup2 cgroup2 rw");
  put("cg/my memory/job/memory.limit_in_bytes", "8000");
  put("cg/my memory/job/memory.usage_in_bytes", "3000");
  put("cg/my memory/job/memory.stat", "inactive_file 7\ntotal_inactive_file 1000");
  put("cg/my memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000");
  put("cg/cpu,cpuacct/user/cpu.cfs_quota_us", "50000");
  put("cg/cpu,cpuacct/user/cpu.cfs_period_us", "100000");
  EXPECT_EQ(Cgroups(folder).free_bytes(), 6000);
  EXPECT_EQ(Cgroups(folder).cores(), 1);
}

TEST_F(CgroupTree, AContainerSeesItsOwnGroupAtTheMountPoint) {
  put("proc/self/cgroup", "4:memory:/docker/abc");
  put("proc/self/mountinfo",
      "32 30 0:28 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n"
      "33 30 0:28 /docker/xyz /cg/neighbour ro - cgroup cgroup rw,memory");
  put("cg/memory/memory.limit_in_bytes", "700");
  put("cg/neighbour/memory.limit_in_bytes", "1");
  EXPECT_EQ(Cgroups(folder).free_bytes(), 700);
  EXPECT_EQ(Cgroups(folder).cores(), std::nullopt);
}

TEST_F(CgroupTree, NoGroupsMeanNoLimits) {
  EXPECT_EQ(Cgroups(folder).free_bytes(), std::nullopt);
  EXPECT_EQ(Cgroups(folder).cores(), std::nullopt);
}

TEST(Threads, FollowTheAffinityMaskUnlessTheyAreGiven) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) GTEST_SKIP() << "OMP_NUM_THREADS takes precedence";
  cpu_set_t all, one{};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  EXPECT_EQ(thread_count(), 1);
  EXPECT_EQ(thread_count(5), 5);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace
}  // namespace pirp::system
