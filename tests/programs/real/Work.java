import java.util.stream.LongStream;

/** Threads, garbage, faults that the JVM turns into exceptions, and a child. */
public class Work {
    static long crunch(long seed) {
        for (int i = 0; i < 100_000; i++)
            seed = seed * 6364136223846793005L + (seed >>> 33);
        return seed + Long.toString(seed).length();
    }

    static long batch(long seed) {
        for (int i = 0; i < 1000; i++)
            seed = crunch(seed);
        return seed;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(LongStream.range(0, 6).parallel().map(Work::batch).sum());
        try {
            recurse(0);
        } catch (StackOverflowError error) {
            System.out.println("overflow");
        }
        System.gc();
        System.out.println(new ProcessBuilder("echo", "child").inheritIO().start().waitFor());
    }
}
