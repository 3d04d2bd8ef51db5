/* The native part of Split: it computes, calls the kernel, and calls back. */
#include <fcntl.h>
#include <jni.h>
#include <unistd.h>

static __attribute__((noinline)) long compute(int count)
{
	volatile long value = count;
	for (int i = 0; i < count; i++)
		value = value * value % 1000003 + i;
	return value;
}

static __attribute__((noinline)) long read_zeros(void)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	long total = 0;
	for (int i = 0; i < 16; i++)
		total += read(fd, zeros, sizeof(zeros));
	close(fd);
	return total;
}

JNIEXPORT jlong JNICALL Java_scenes_Split_inC(JNIEnv *java, jclass class, jint count);

JNIEXPORT jlong JNICALL Java_scenes_Split_inC(JNIEnv *java, jclass class, jint count)
{
	jmethodID callback = (*java)->GetStaticMethodID(java, class, "callback", "(I)J");
	return compute(count) + read_zeros() +
	       (*java)->CallStaticLongMethod(java, class, callback, count / 2);
}
