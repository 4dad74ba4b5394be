<?xml version="1.0" encoding="UTF-8"?>
<!-- For a lab on one machine. A restarted node is told of everything at once, which overflows the
     usual buffers, and then it waits for the next announcement. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="node" is_default_profile="true">
    <rtps>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
