/* Uses the stand-in for CUDA, and NVIDIA's own NVTX. With an argument, it leaves without exit(). */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <unistd.h>

#include "stand_in.h"

static __attribute__((noinline)) void solve(void)
{
	for (int step = 0; step < 20; step++) {
		nvtxRangePushA("step");
		stand_in_launch("_ZN6solver5relaxIfEEvPT_i", 8000, 1);
		nvtxRangePop();
		stand_in_launch("in_graph", 1000, 2);
		stand_in_copy_back(1000000, 500);
	}
	stand_in_synchronize(3);
}

int main(int count, char **words)
{
	stand_in_start();
	nvtxDomainHandle_t domain = nvtxDomainCreateA("ours");
	nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
				       .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
	event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
	nvtxRangeId_t whole = nvtxRangeStartW(L"wide é€😀");
	printf("%d\n", nvtxDomainRangePushEx(domain, &event));
	solve();
	nvtxDomainRangePop(domain);
	nvtxRangeEnd(whole);
	nvtxMarkA("solved");
	stand_in_launch("last", 100, 1);
	if (count > 1 && words[1])
		_exit(0);
}
