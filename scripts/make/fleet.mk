# SPDX-License-Identifier: GPL-2.0
# The tests that need servers: S3, Spark, sshd and adbd. The first two come from conda-forge.

FLEET := tools/testing/fleet
FLEET_SERVERS := build/cache/fleet

.PHONY: fleet-demo test-fleet fleet-programs
$(FLEET_SERVERS):
	$(Q)micromamba create -q -y -p $(abspath $@) -c conda-forge seaweedfs pyspark boto3 openjdk=17

fleet-programs: $(FLEET_SERVERS)
	$(Q)scripts/setup build test guest fleet
	+$(Q)$(MAKE) helper $(O)/tools/testing/bench/make-reports

fleet-demo: fleet-programs ## With micromamba, upload from three boards to S3, and merge on Spark
	$(Q)$(FLEET)/demo

test-fleet: fleet-demo ## Run that demo, merge 10,000 reports on Spark, and test --device over ssh and adb
	$(Q)$(FLEET)/tls
	$(Q)$(FLEET)/spark
	$(Q)scripts/unpack arm64/remote
	$(Q)$(FLEET)/remote
