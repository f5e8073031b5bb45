${helpers}

// Clears the imaginary parts of C's diagonal.
${kernel "real_diagonal"}
{
    const long i = get_global_id(0);
    if (i < n)
        ((global ${precision.output.word} *)(C + C_offset + i + i * ldc))[1] = 0;
}
