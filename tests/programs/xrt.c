/* Moves data through XRT, which then writes its own traces. */
#include <unistd.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

int main(void)
{
	xrtDeviceHandle device = xrtDeviceOpen(0);
	xrtBufferHandle buffer = xrtBOAlloc(device, 1 << 20, 0, 0);
	for (int round = 0; round < 30; round++) {
		xrtBOSync(buffer, round % 3 ? XCL_BO_SYNC_BO_TO_DEVICE : XCL_BO_SYNC_BO_FROM_DEVICE,
			  1 << 20, 0);
		usleep(1000);
	}
	xrtBOFree(buffer);
	return xrtDeviceClose(device);
}
