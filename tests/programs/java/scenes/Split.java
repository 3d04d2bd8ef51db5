package scenes;

/** Splits its time three ways, and tells how. The arguments are seconds and the JNI library. */
public class Split {
    static long leaf(long value) {
        return value * value % 1000003 + value / 7 % 97; // the hot line
    }

    static long middle(long value) {
        return leaf(value); // calls the leaf
    }

    static long compiled(int count) {
        long value = count;
        for (int i = 0; i < count; i++) {
            value = middle(value + i); // calls the middle
        }
        return value;
    }

    static long interpreted(int count) {
        long value = count;
        for (int i = 0; i < count; i++) {
            value = value * value % 1000003 + i; // the interpreted line
        }
        return value;
    }

    static long callback(int count) {
        return compiled(count); // calls back
    }

    static native long inC(int count);

    public static void main(String[] arguments) {
        System.load(arguments[1]);
        double[] times = new double[3];
        for (double end = Work.cpuTime() + Double.parseDouble(arguments[0]); Work.cpuTime() < end; ) {
            double first = Work.cpuTime();
            Work.sink += interpreted(200000);
            double second = Work.cpuTime();
            Work.sink += compiled(500000);
            double third = Work.cpuTime();
            Work.sink += inC(200000);
            times[0] += second - first;
            times[1] += third - second;
            times[2] += Work.cpuTime() - third;
        }
        Work.tell("interpreted", times[0]);
        Work.tell("compiled", times[1]);
        Work.tell("inC", times[2]);
    }
}
